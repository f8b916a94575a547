// The ways of showing an answer that need a real layout or clipboard.

import { afterAll, beforeAll, expect, test } from 'vitest';
import { TOY, machine, openChat, openWith, seed } from './harness/chatting.ts';

const bezel = await machine();

const row = (cell: string) => `|${` ${cell} |`.repeat(9)}\n`;
const table = (head: string, cell: string) => row(head) + row('---') + row(cell);

const MATHS = 'Half is $\\frac{1}{2}$, so:\n$$\nx^2\n=\ny\n- 1\n$$\nThat is all.';
const HEBREW = `- React היא ספרייה נפוצה
- קראו ל \`foo()\` כאן

> Python היא שפת תכנות`;

beforeAll(async () => {
  await openWith(bezel, TOY);
  const wide = [table('Description', '`some_long_name()`'), table('产品名称', '速度很快而且价格便宜')];
  await seed(bezel, [
    { title: 'Wide', messages: ['Compare', wide.join('\n')] },
    { title: 'Sums', messages: ['Add', '| Sum | Value |\n| - | - |\n| =1+1 | **2** |'] },
    { title: 'Maths', messages: ['Solve', MATHS] },
    { title: 'Hebrew', messages: ['Explain', HEBREW] },
  ]);
});

afterAll(() => bezel.dispose());

test('a table is copied for a spreadsheet', async () => {
  await openChat(bezel, 'Sums');
  await bezel.click('Copy table');
  await expect.poll(() => bezel.display.clipboard()).toBe("Sum\tValue\n'=1+1\t2");
});

test('a selected formula is copied as its TeX', async () => {
  await openChat(bezel, 'Maths');
  await bezel.see('.katex-display');
  await bezel.run(() => {
    (document.activeElement as HTMLElement).blur();
    getSelection()?.selectAllChildren(document.querySelector('.markdown p') as Element);
  });
  await bezel.press('ctrl+c');
  await expect.poll(async () => (await bezel.display.clipboard()).trim()).toBe(MATHS);
  await bezel.see('.katex-display');
  await bezel.audit('maths');
});

test('right-to-left lists and quotes start at the right, and their code runs to the right', async () => {
  await openChat(bezel, 'Hebrew');
  await bezel.see('blockquote');
  const layout = await bezel.run(() => {
    const find = (selector: string) => document.querySelector(`.markdown ${selector}`) as Element;
    const left = (index: number) => {
      const range = new Range();
      range.setStart(find('code').firstChild as Node, index);
      range.setEnd(find('code').firstChild as Node, index + 1);
      return range.getBoundingClientRect().left;
    };
    const bar = getComputedStyle(find('blockquote')).borderRightWidth;
    return [getComputedStyle(find('li')).direction, bar, left(0) < left(4)];
  });
  expect(layout).toEqual(['rtl', '3px', true]);
  await bezel.audit('hebrew');
});

test('a table of nine columns scrolls sideways in a small window', async () => {
  await openChat(bezel, 'Wide');
  await bezel.resize(800, 600);
  await bezel.see('td', '速度');
  const tables = await bezel.run(() =>
    [...document.querySelectorAll('.markdown .table')].map((it) => ({
      scrolls: it.scrollWidth > it.clientWidth,
      fits: it.getBoundingClientRect().right <= innerWidth,
      isLow: it.clientHeight < 130,
    })),
  );
  expect(tables).toEqual(Array(2).fill({ scrolls: true, fits: true, isLow: true }));
  await bezel.audit('wide-table');
});
