import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TOY, dismissToast, machine, newChat, openWith } from './harness/chatting.ts';
import { fixture } from './harness/index.ts';

const bezel = await machine();
const folder = join(bezel.home, 'receipts');
mkdirSync(folder);
for (let number = 10; number < 64; number++)
  cpSync(fixture('media/red-top.png'), join(folder, `${number}.png`));
cpSync(fixture('media/blue-left.png'), join(folder, 'zebra.png'));
writeFileSync(join(folder, '0.png'), Buffer.from([0, 1, 2, 255]));

beforeAll(() => openWith(bezel, TOY));
afterAll(() => bezel.dispose());

test('a folder fills a table, whose unsure cells are stepped through and corrected', async () => {
  await bezel.drop([folder]);
  await bezel.click('Fill a table…');
  await bezel.see('dialog textarea:focus');
  await bezel.fill('dialog textarea', 'What colour is it?');
  await bezel.fill('[aria-label="Name of column 1"]', 'Total');
  await bezel.fill('[aria-label="Kind of column 1"]', 'number');
  await bezel.click('Add a column');
  await bezel.fill('[aria-label="Name of column 2"]', 'Colour');
  await bezel.fill('[aria-label="Kind of column 2"]', 'choice');
  await bezel.click('Fill the table');
  await bezel.see('dialog .notice', 'Colour needs 2 to 100 choices');
  await bezel.fill('[aria-label="Choices of column 2"]', 'red, blue');
  await bezel.fill('[aria-label="Name for these columns"]', 'Receipts');
  await bezel.click('Save');
  await bezel.see('[aria-label="Saved columns"]');
  await dismissToast(bezel);
  await bezel.audit('table-setup');
  await bezel.click('Fill the table');
  await bezel.see('.each', '55 of 56 files answered');
  await bezel.see('tbody tr:first-child', '0.png is');
  await bezel.see('button', 'Check 110 unsure cells');
  await bezel.audit('table');

  await bezel.press('F8');
  await bezel.see('dialog[aria-label="10.png"] input:focus');
  await bezel.see('dialog img');
  await bezel.audit('table-review');
  await bezel.type('-4.5\n');
  await bezel.see('dialog select:focus');
  await bezel.press('F8');
  await bezel.see('dialog[aria-label="11.png"] input:focus');
  await bezel.type('-70');
  await bezel.press('Escape');
  await bezel.see('button', 'Check 108 unsure cells');

  await bezel.click('Total');
  await bezel.click('Copy the table');
  await bezel.see('.toast', 'Copied');
  const lines = (await bezel.display.clipboard()).split('\n').map((line) => line.split('\t').slice(0, 2));
  expect(lines.filter(([, total = '']) => ['Total', '-70', '-4.5'].includes(total))).toEqual([
    ['file', 'Total'],
    ['11.png', '-70'],
    ['10.png', '-4.5'],
  ]);
  await bezel.click('Export');
  await bezel.click('Excel workbook…');
  await bezel.choosePath('Export Table', join(bezel.home, 'table.xlsx'));
  await bezel.see('.toast', 'table.xlsx');
  expect(existsSync(join(bezel.home, 'table.xlsx'))).toBe(true);
  await dismissToast(bezel);
});

test('an edited table goes on after a kill, and a search leads to its row', async () => {
  await bezel.click('Edit the table');
  for (const number of [2, 1]) await bezel.click(`Remove column ${number}`);
  await bezel.click('Fill the table');
  await bezel.see('.table-tools', '2 / 2');
  await bezel.start('--model', TOY);
  await bezel.click('What colour is it?', 'nav');
  await bezel.see('.each', '55 of 56 files answered');

  await bezel.press('ctrl+r');
  await bezel.see('tbody tr:first-child', '2 / 2');

  await newChat(bezel);
  await bezel.press('ctrl+f');
  await bezel.see('#search:focus');
  await bezel.type('zebra');
  await bezel.see('nav mark', 'zebra');
  await bezel.run(() => document.querySelector('nav mark')?.closest('button')?.click());
  const isInView = () => {
    const { x, y, height } =
      document.querySelector('tbody tr:last-child')?.getBoundingClientRect() ?? new DOMRect();
    return document
      .elementFromPoint(x + 30, y + height / 2)
      ?.closest('tr')
      ?.innerText.includes('zebra');
  };
  await expect.poll(() => bezel.run(isInView)).toBe(true);
});
