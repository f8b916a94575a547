import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unzipSync } from 'fflate';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { HELLO, TOY, ask, dismissToast, machine, newChat, openWith, seed } from './harness/chatting.ts';
import { fixture } from './harness/index.ts';

const bezel = await machine({ answerLimit: 30 });
const WEEK = 'Previous 7 days';
const list = () => bezel.texts('nav :is(h2, .entry)');
const field = (name: string) => `dialog :is(input, textarea, select)[aria-label='${name}']`;
const valueOf = (name: string) =>
  bezel.run((css) => document.querySelector<HTMLInputElement>(css)?.value, field(name));
const focus = (css: string) => bezel.run((css) => document.querySelector<HTMLElement>(css)?.focus(), css);

/** The files of the user's home, the webview's among them, that hold a text. */
const filesHolding = (text: string) =>
  spawnSync('grep', ['-rlaFD', 'skip', text, bezel.home], { encoding: 'utf8' }).stdout;

beforeAll(async () => {
  await openWith(bezel, TOY);
  await seed(
    bezel,
    ['One', 'Two', 'Three', 'Four'].map((title, order) => ({
      title,
      daysAgo: 2 + order,
      messages: ['Hi', 'Hello'],
    })),
  );
});
afterAll(() => bezel.dispose());

test('a wrong number of tokens gives a message and the old value, and 128k is understood', async () => {
  await bezel.click('Settings', 'nav');
  for (const typed of ['abc', '99999999999']) {
    await bezel.fill(field('Longest answer'), typed);
    await bezel.see('dialog [role=alert]', typed);
    expect(await valueOf('Longest answer')).toBe('30');
  }
  await bezel.audit('wrong-tokens');
  await bezel.fill(field('Longest answer'), '128k');
  await expect.poll(() => valueOf('Longest answer')).toBe('131072');
  await bezel.fill(field('Context length'), '12');
  await bezel.see('dialog [role=alert]', 'at least 64');
  expect(await valueOf('Context length')).toBe('');
});

test('a preset is made and chosen, and the chat changes its own copy', async () => {
  await bezel.click('New preset from this one');
  await bezel.see(`${field('Preset name')}:focus`);
  await bezel.type('Terse\n');
  const chosen = (css: string) => document.querySelector(`${css} :checked`)?.textContent;
  await expect.poll(() => bezel.run(chosen, field('Preset'))).toBe('Terse');
  await bezel.fill(field('Longest answer'), '2');
  await expect.poll(() => filesHolding('"answerLimit": 2')).toContain('settings.json');
  await bezel.click('Close', 'dialog');

  await bezel.click('Preset: Default');
  await bezel.audit('preset-menu');
  await bezel.click('Terse');
  await bezel.see('header', 'Terse');
  await bezel.see('#composer:focus');
  await ask(bezel, 'Hello!');
  await bezel.see('.ending', 'limit');

  await bezel.click('Preset: Terse');
  await bezel.click('Adjust for this chat…');
  await bezel.fill(field('Longest answer'), '');
  await bezel.see('dialog button:enabled', 'Add to the presets');
  await bezel.audit('chat-preset');
  await bezel.click('Close', 'dialog');
  await newChat(bezel);
  await bezel.gone('header', 'Terse');
});

test('the keyboard selects chats, and moves, exports and deletes them without losing the focus', async () => {
  await focus('.entry[title=One]');
  await bezel.press('shift+Down');
  await bezel.see('nav', '2 selected');
  await bezel.audit('selection');
  await bezel.click('Export the selected chats');
  await bezel.choosePath('Export Chats', join(bezel.home, 'two.zip'));
  await bezel.see('.toast', 'two.zip');
  const exported = unzipSync(readFileSync(join(bezel.home, 'two.zip')))['chats.json'];
  expect(JSON.parse(Buffer.from(exported ?? []).toString())).toMatchObject([
    { title: 'One' },
    { title: 'Two' },
  ]);

  await focus('.entry[title=Two]');
  await bezel.press('Delete');
  await bezel.see('.entry:focus', 'Three');
  expect(await list()).toEqual(['Today', 'Hello!', WEEK, 'Three', 'Four']);
  await bezel.press('ctrl+z');
  await bezel.see('.entry', 'Two');

  await bezel.press('space', 'Up', 'space');
  await bezel.see('nav', '2 selected');
  await focus('[aria-label="Move the selected chats"]');
  await bezel.press('Return');
  await bezel.see('[role=menuitem]:focus', 'New project…');
  await bezel.press('Return');
  await bezel.see(`${field('Name')}:focus`);
  await bezel.type('Thesis');
  await expect
    .poll(list)
    .toEqual(['Projects', 'Thesis', 'Two', 'Three', 'Today', 'Hello!', WEEK, 'One', 'Four']);
});

test('a new chat in a project sees its files, and has its preset', async () => {
  writeFileSync(join(bezel.home, 'notes.txt'), 'Hello! '.repeat(300));
  await bezel.drop([join(bezel.home, 'notes.txt')]);
  await bezel.see('dialog [aria-label="Remove notes.txt"]');
  await bezel.fill(field('Preset'), 'Terse');
  await bezel.see(field('System prompt'));
  await bezel.audit('project');
  await bezel.click('Close', 'dialog');

  await bezel.see('.meter');
  const [outside] = await bezel.texts('.meter');
  await focus('.entry[title=Thesis]');
  await bezel.press('Tab', 'Return');
  await bezel.see('header', 'Thesis');
  await bezel.see('header', 'Terse');
  await expect.poll(() => bezel.texts('.meter')).toSatisfy(([inside]) => inside && inside !== outside);
  await ask(bezel, 'Thank you.');
  await bezel.see('ul[aria-label=Thesis]', 'Thank you.');
  await bezel.audit('project-chat');
});

test('a temporary chat can be kept, and one that is not leaves no trace of a kill', async () => {
  const openTemporaryChat = async () => {
    await bezel.press('ctrl+shift+n');
    await bezel.see('h1', 'Temporary chat');
    await bezel.see('#composer:focus');
  };
  await dismissToast(bezel);
  await openTemporaryChat();
  expect(await ask(bezel, 'Hello!')).toBe(HELLO);
  await bezel.click('Keep it');
  await bezel.gone('main', 'temporary');

  await openTemporaryChat();
  await bezel.drop([fixture('media/red-top.png')]);
  await bezel.see('.chip', 'red-top.png');
  await ask(bezel, 'A xylophone?');
  await bezel.see('nav h2', 'Temporary');
  await bezel.audit('temporary');

  // This is typed up to the kill, and must outlast it.
  await bezel.click('Settings', 'nav');
  await bezel.see(field('System prompt'));
  await focus(field('System prompt'));
  await bezel.type('Answer in rhyme');
  await expect.poll(() => filesHolding('in rhyme')).toContain('settings.json');
  await bezel.kill();

  const hash = createHash('sha256')
    .update(readFileSync(fixture('media/red-top.png')))
    .digest('hex');
  expect(['xylophone', 'red-top', hash].map(filesHolding)).toEqual(['', '', '']);
  await bezel.start();
  await expect.poll(list).toEqual(['Projects', 'Thesis', 'Today', 'Hello!', 'Hello!', WEEK, 'One', 'Four']);
});
