import { existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  TOY,
  ask,
  draft,
  importFile,
  inSettings,
  machine,
  newChat,
  openChat,
  openWith,
  seed,
} from './harness/chatting.ts';
import { fixture, until } from './harness/index.ts';

const bezel = await machine();
const picture = { name: 'red.png', bytes: readFileSync(fixture('media/red-top.png')) };
const files = () => readdirSync(join(bezel.data, 'attachments')).filter((name) => name !== 'incoming');
const list = () => bezel.texts('nav :is(h2, .entry)');

beforeAll(async () => {
  await openWith(bezel, TOY);
  const diary = Array.from({ length: 200 }, (_, index) =>
    index === 91 ? '我想去北京旅行' : `Entry ${index}`,
  );
  await seed(bezel, [
    { title: 'Shapes', daysAgo: 1, messages: [{ text: 'What is this?', picture }, 'A **shape**.'] },
    { title: 'Diary', daysAgo: 20, messages: diary },
  ]);
});
afterAll(() => bezel.dispose());

test('chats are titled, grouped by date, renamed and pinned', async () => {
  await newChat(bezel);
  await ask(bezel, 'Hello!');
  expect(await list()).toEqual(['Today', 'Hello!', 'Yesterday', 'Shapes', 'Previous 30 days', 'Diary']);
  await bezel.press('F2');
  await bezel.see('[aria-label=Title]:focus');
  await bezel.type('Greetings\n');
  await bezel.see('h1', 'Greetings');

  await openChat(bezel, 'Diary');
  await bezel.click('Options for Diary');
  await bezel.audit('chat-menu');
  await bezel.click('Pin');
  await expect.poll(list).toEqual(['Pinned', 'Diary', 'Today', 'Greetings', 'Yesterday', 'Shapes']);
});

test('earlier messages arrive above the reader, who keeps their place', async () => {
  await bezel.see('article', 'Entry 199');
  const moved = await bezel.run(async () => {
    const first = document.querySelector('article') as Element;
    document.querySelector('.scroller')?.scrollTo(0, 0);
    const { top } = first.getBoundingClientRect();
    while (document.querySelector('article') === first) await new Promise(requestAnimationFrame);
    return first.getBoundingClientRect().top - top;
  });
  expect(Math.abs(moved)).toBeLessThan(2);
});

test('each chat keeps its own draft', async () => {
  await bezel.fill('#composer', 'Dear diary');
  await bezel.press('ctrl+bracketright');
  await bezel.see('h1', 'Greetings');
  expect(await draft(bezel)).toBe('');
  await bezel.start();
  await openChat(bezel, 'Diary');
  expect(await draft(bezel)).toBe('Dear diary');
});

test('search finds Chinese, and jumps to the message', async () => {
  await bezel.press('ctrl+f');
  await bezel.see('#search:focus');
  await bezel.fill('#search', '北京');
  await bezel.see('nav mark', '北京');
  await bezel.press('Return');
  await bezel.see('.found', '我想去北京旅行');
  await bezel.see('article', 'Entry 100');
  const top = await bezel.run(
    () => (document.querySelector('.found')?.getBoundingClientRect().top ?? 0) / innerHeight,
  );
  expect(top).toSatisfy((share: number) => share > 0.1 && share < 0.8);
  await bezel.audit('search');
  await bezel.click('Go to the end');
  await bezel.see('article', 'Entry 199');

  await bezel.fill('#search', 'zebra');
  await bezel.see('nav', 'No results');
  await bezel.audit('search-empty');
  await bezel.click('Clear search');
});

const archive = join(bezel.home, 'all.zip');

test('a chat is exported as Markdown, and all chats as an archive', async () => {
  await openChat(bezel, 'Shapes');
  await bezel.press('ctrl+s');
  const markdown = join(bezel.home, 'shapes.md');
  await bezel.choosePath('Export Chat', markdown);
  await bezel.see('.toast', 'shapes.md');
  expect(readFileSync(markdown, 'utf8')).toBe(
    '# Shapes\n\n## You\n\n*Attached: red.png*\n\nWhat is this?\n\n## toy\n\nA **shape**.\n',
  );

  await inSettings(bezel, async () => {
    await bezel.click('Export…');
    await bezel.choosePath('Export All Chats', archive);
    await bezel.see('.toast', 'all.zip');
  });
});

test('a deleted chat comes back with Undo, and its files go once that has passed', async () => {
  await bezel.run(() => document.querySelector<HTMLElement>('.entry[aria-current=true]')?.focus());
  await bezel.press('Delete');
  await bezel.gone('nav .entry', 'Shapes');
  await bezel.click('Undo');
  await bezel.see('h1', 'Shapes');
  await bezel.press('ctrl+shift+d');
  await bezel.see('.toast', 'Deleted');
  await bezel.press('ctrl+z');
  await bezel.see('h1', 'Shapes');
  const previews = join(bezel.home, 'bezel/cache/previews', ...files());
  expect([files().length, existsSync(previews)]).toEqual([1, true]);

  await bezel.press('ctrl+shift+d');
  await bezel.see('.toast', 'Deleted “Shapes”');
  if (process.env.BEZEL_SHOTS) await bezel.audit('deleted');
  await until('the files to go', () => files().length === 0 && !existsSync(previews));
});

test('a damaged database is kept, and the archive brings the chats back', async () => {
  await bezel.kill();
  const database = join(bezel.data, 'chats.db');
  rmSync(`${database}-wal`, { force: true });
  const damaged = readFileSync(database).fill(7, 0, 200);
  writeFileSync(database, damaged);
  await bezel.start();
  await bezel.see('[role=alert]', 'damaged');
  await bezel.audit('damaged');
  await bezel.click('Keep it and start afresh');
  await bezel.see('.toast', 'set-aside');
  const [aside = ''] = readdirSync(bezel.data).filter((name) => name.startsWith('set-aside'));
  expect(readFileSync(join(bezel.data, aside, 'chats.db')).equals(damaged)).toBe(true);

  await importFile(bezel, fixture('media/red-top.png'));
  await bezel.see('.toast', 'red-top.png cannot be imported');
  await importFile(bezel, archive);
  await expect.poll(list).toEqual(['Pinned', 'Diary', 'Today', 'Greetings', 'Yesterday', 'Shapes']);
  expect(readFileSync(join(bezel.data, 'attachments', ...files())).equals(picture.bytes)).toBe(true);
});
