import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TOY, ask, machine, openChat, openWith, seed } from './harness/chatting.ts';
import { BINARY, fixture } from './harness/index.ts';

const bezel = await machine();
beforeAll(() => openWith(bezel, TOY));
afterAll(() => bezel.dispose());

const rectOf = (css: string) =>
  bezel.run((css) => document.querySelector(css)?.getBoundingClientRect().toJSON() as DOMRect, css);

test('boxes take the place of their JSON, and nothing of a cut-off list is lost', async () => {
  const picture = { name: 'sample.png', bytes: readFileSync(fixture('../../assets/sample.png')) };
  const list =
    '[{"box_2d": [100, 600, 400, 900], "label": "<b>sun</b>"}, {"box_2d": [500, 100, 950, 500], "label": "hill"},';
  const answer = `I found these:\n\n\`\`\`json\n${list} {"box_2d": [12, 34`;
  await seed(bezel, [{ title: 'Boxes', messages: [{ text: 'Detect things', picture }, answer] }]);
  await openChat(bezel, 'Boxes');
  await bezel.see('.marked li', '<b>sun</b>');
  await bezel.see('.answer', '{"box_2d": [12, 34');
  expect(await bezel.has('.answer', '"label"')).toBe(false);

  const [whole, box] = [await rectOf('.marked img'), await rectOf('.marked .box')];
  const shares = [(box.top - whole.top) / whole.height, (box.right - whole.left) / whole.width];
  expect(shares).toEqual([expect.closeTo(0.1, 2), expect.closeTo(0.9, 2)]);
  await bezel.audit('boxes');

  await bezel.run(() => document.querySelector<HTMLElement>('.marked li button')?.focus());
  await bezel.press('Down');
  await bezel.see('.box.lit', 'hill');
  await bezel.press('Return');
  await bezel.see('.lightbox .box', 'hill');
  await bezel.audit('viewer-boxes');
  await bezel.press('Escape');
  await bezel.click('JSON');
  await bezel.see('.answer', list);

  await bezel.click('Save the marked picture…');
  await bezel.choosePath('Save Picture', join(bezel.home, 'marked.png'));
  await bezel.see('.toast', 'marked.png');
  await bezel.click('Copy the marked picture');
  await bezel.see('.toast', 'Copied');
  await bezel.fill('#composer', '');
  await bezel.press('ctrl+v');
  await bezel.see('.chip', 'Pasted picture');
});

test('the viewer steps and zooms, and a dragged region is asked about', async () => {
  const files = ['blue-left.png', 'red-top.png'].map((name) => fixture(`media/${name}`));
  expect(spawnSync(BINARY, files, { env: bezel.env }).status).toBe(0);
  await bezel.see('.chip', 'red-top.png');
  await bezel.click('Open blue-left.png');
  await bezel.see('.lightbox img');
  await bezel.press('Right');
  await bezel.see('.lightbox img[alt="red-top.png"]');
  const fitting = await rectOf('.frame');
  await bezel.press('plus');
  await expect.poll(async () => (await rectOf('.frame')).width).toBeCloseTo(1.5 * fitting.width, 0);
  await bezel.press('0');
  await bezel.gone('button', 'Ask about this view');

  const window = await bezel.geometry();
  const top = window.y + window.height - (await bezel.run(() => innerHeight));
  const at = (x: number, y: number) => [
    window.x + fitting.x + x * fitting.width,
    top + fitting.y + y * fitting.height,
  ];
  await bezel.display.dragBetween(at(0.02, 0.01), at(0.98, 0.95));
  await bezel.see('.chip', 'red-top (part).png');
  await bezel.gone('.lightbox');
  for (const name of ['blue-left.png', 'red-top.png']) {
    await bezel.click(`Remove ${name}`);
    // The other chips move up.
    await bezel.gone('.chip', name);
  }
  await bezel.see('#composer:focus');
  expect(await ask(bezel, 'What colour is it?')).toBe('It is red.');

  await bezel.click('Open red-top (part).png');
  await bezel.see('.lightbox img');
  await bezel.fill('[aria-label="What to find"]', 'shapes');
  await bezel.press('Return');
  await bezel.see('.question', 'Detect shapes');
  await bezel.gone('.lightbox');
});
