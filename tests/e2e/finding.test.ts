// Finding, text size, imported pictures and a crowded small window: what needs a real layout or keyboard.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TOY, dismissToast, importFile, machine, newChat, openChat, openWith } from './harness/chatting.ts';
import { fixture } from './harness/index.ts';

const bezel = await machine();

const CODE = `\`\`\`python\n${'concatenate = 1\n'.repeat(60)}${'x = 1; '.repeat(30)}print("Tromsø cat")\n\`\`\``;
const PARAGRAPH = `Αθήναιος wrote. ${'Words upon words. '.repeat(300)}Then came Αθήνα.`;

/** As ChatGPT exports it, with questions and answers in turn. */
function conversation(title: string, parts: unknown[]) {
  const nodes = parts.map((part, index) => {
    const message = { author: { role: index % 2 ? 'assistant' : 'user' }, content: { parts: [part] } };
    return [index, { parent: `${index - 1}`, message }];
  });
  return { id: title, title, create_time: 1.7e9, mapping: Object.fromEntries(nodes) };
}

/** The text of each range that is marked, and whether the reader can see it. */
function marked(name: string): Promise<[string, boolean][]> {
  return bezel.run((name) => {
    return [...(CSS.highlights.get(name) ?? [])].map((range): [string, boolean] => {
      const { x, y, width, height } = (range as Range).getBoundingClientRect();
      const there = document.elementFromPoint(x + width / 2, y + height / 2);
      return [`${range}`, width > 0 && !!there?.closest('article') && there.contains(range.startContainer)];
    });
  }, name);
}

async function search(query: string, excerpt: string) {
  await bezel.fill('#search', query);
  await bezel.see('nav mark', excerpt);
  await bezel.press('Return');
}

beforeAll(async () => {
  await openWith(bezel, TOY);
  await bezel.resize(800, 600);
  const diary = Array.from({ length: 120 }, (_, day) => (day % 100 === 11 ? 'On Hauptstraße' : `Day ${day}`));
  const picture = { content_type: 'image_asset_pointer', asset_pointer: 'sediment://file_1' };
  const chats = [
    conversation('Long', ['Code?', CODE, 'Prose?', PARAGRAPH, 'More?', PARAGRAPH.replaceAll('Αθήνα', '')]),
    conversation('Diary', diary),
    conversation('Drawing', ['Draw a shape', picture]),
  ];
  const path = join(bezel.home, 'chatgpt.zip');
  const files = { 'file_1.dat': readFileSync(fixture('media/red-top.png')) };
  writeFileSync(path, zipSync({ 'conversations.json': strToU8(JSON.stringify(chats)), ...files }));
  await importFile(bezel, path);
  await bezel.see('nav .entry', 'Drawing');
  await dismissToast(bezel);
});

afterAll(() => bezel.dispose());

test('a picture that ChatGPT drew is shown in its answer', async () => {
  await openChat(bezel, 'Drawing');
  const width = () => document.querySelector<HTMLImageElement>('.answer img')?.naturalWidth ?? 0;
  await expect.poll(() => bezel.run(width)).toBeGreaterThan(0);
});

test('a jump shows and marks the match at the end of a long paragraph, and in coloured code', async () => {
  await search('αθηνα came', 'came');
  await expect
    .poll(() => marked('found'))
    .toEqual([
      ['came', true],
      ['Αθήνα', true],
    ]);
  await search('tromso cat', 'Tromsø');
  await bezel.see('.hljs-string');
  await expect
    .poll(() => marked('found'))
    .toEqual([
      ['Tromsø', true],
      ['cat', true],
    ]);
  if (process.env.BEZEL_SHOTS) await bezel.audit('found-in-code');
  await bezel.click('Clear search');
});

test('a code block is saved', async () => {
  await bezel.click('Save code');
  await bezel.choosePath('Save Code', join(bezel.home, 'saved.py'));
  await bezel.see('.toast', 'saved.py');
  expect(`\`\`\`python\n${readFileSync(join(bezel.home, 'saved.py'))}\`\`\``).toBe(CODE);
  await dismissToast(bezel);
});

test('find reaches messages that are not loaded, and Esc closes it', async () => {
  await openChat(bezel, 'Diary');
  await bezel.press('ctrl+shift+f');
  await bezel.see('#find:focus');
  await bezel.type('strasse');
  await bezel.see('.find', '2 of 2');
  expect(await bezel.has('article', 'Day 10\n')).toBe(false);
  await bezel.press('Return');
  await bezel.see('[data-place="11"]');
  await bezel.see('.find', '1 of 2');
  await expect.poll(() => marked('current-match')).toEqual([['straße', true]]);
  await bezel.audit('find');
  await bezel.press('Escape');
  await bezel.see('#composer:focus');
  expect([await bezel.has('.find'), await marked('match')]).toEqual([false, []]);
});

test('the text size follows the keys, and is saved', async () => {
  const size = () => bezel.run(() => getComputedStyle(document.querySelector('.prose') as Element).fontSize);
  const saved = () => JSON.parse(readFileSync(join(bezel.data, 'settings.json'), 'utf8')).settings.textSize;
  await bezel.press('ctrl+equal', 'ctrl+plus', 'ctrl+KP_Add');
  await expect.poll(size).toBe('22.5px');
  if (process.env.BEZEL_SHOTS) await bezel.audit('large-text');
  await bezel.press('ctrl+minus');
  await expect.poll(saved).toBe(125);
  await bezel.press('ctrl+0');
  await expect.poll(size).toBe('15px');
  await dismissToast(bezel);
});

test('Send stays on a small window with 30 files, 3 refusals and 10 lines', async () => {
  await newChat(bezel);
  const folder = join(bezel.home, 'files');
  mkdirSync(folder);
  for (let index = 0; index < 33; index++) {
    writeFileSync(
      join(folder, `${index}.txt`),
      index < 30 ? `Note ${index}` : new Uint8Array([0, 1, 2, 255]),
    );
  }
  await bezel.drop([folder]);
  await bezel.click('Attach 33 files');
  await expect.poll(async () => (await bezel.texts('.chip, .notices [role=alert]')).length).toBe(33);
  await bezel.fill('#composer', 'A line\n'.repeat(10));
  const isWhole = (selector: string) => {
    const { top, bottom, height } = (document.querySelector(selector) as Element).getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight && height >= 22;
  };
  for (const part of ['.notices', '[aria-label=Attachments]', '#composer', '[aria-label=Send]']) {
    expect(await bezel.run(isWhole, part), part).toBe(true);
  }
  await bezel.audit('crowded');
});
