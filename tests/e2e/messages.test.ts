import { spawnSync } from 'node:child_process';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  babbler,
  HELLO,
  TOY,
  answerAfter,
  answers,
  ask,
  draft,
  changeSetting,
  machine,
  newChat,
  openWith,
} from './harness/chatting.ts';
import { BINARY, fixture, until } from './harness/index.ts';

const bezel = await machine();
beforeAll(() => openWith(bezel, TOY));
afterAll(() => bezel.dispose());

test('messages are copied with a button or a shortcut', async () => {
  await ask(bezel, 'Hello!');
  await bezel.click('Copy', '.question');
  await expect.poll(() => bezel.display.clipboard()).toBe('Hello!');
  await bezel.press('ctrl+shift+c');
  await expect.poll(() => bezel.display.clipboard()).toBe(HELLO);
});

test('editing and regenerating make versions that outlast a restart', async () => {
  await ask(bezel, 'Thank you.');
  await bezel.press('Up');
  await bezel.see('.editor textarea:focus');
  await bezel.audit('editing');
  await bezel.press('ctrl+a');
  expect(await ask(bezel, 'Who are you?')).toBe(HELLO);
  await answerAfter(bezel, () => bezel.click('Regenerate'));
  expect(await bezel.texts('.versions')).toEqual(['2 / 2', '2 / 2']);
  await bezel.click('Previous version', '.question');
  await expect.poll(() => answers(bezel)).toEqual([HELLO, 'You are welcome.']);

  await bezel.start();
  await expect.poll(() => answers(bezel)).toEqual([HELLO, 'You are welcome.']);
  await bezel.click('Next version', '.question');
  await expect.poll(() => bezel.texts('.question .words')).toEqual(['Hello!', 'Who are you?']);
  await bezel.click('Previous version', '.answer');
  await expect.poll(() => bezel.texts('.versions')).toEqual(['2 / 2', '1 / 2']);
});

test('a thought that uses the whole limit says so, and can be continued', async () => {
  await changeSetting(bezel, 'Longest answer', '5');
  await newChat(bezel);
  await bezel.click('Think');
  await bezel.press('ctrl+o');
  await bezel.choosePath('Attach Files', fixture('media/red-top.png'));
  await bezel.see('.chip');
  expect(await ask(bezel, 'What do you see?')).toBe('');
  await bezel.see('.ending', 'Thinking used the whole token limit.');
  await bezel.audit('thought-cut');

  await changeSetting(bezel, 'Longest answer', '');
  await bezel.click('Continue');
  await expect.poll(() => answers(bezel)).toEqual(['I see a red shape at the top.']);
  await bezel.see('.facts');
  const [summary = ''] = await bezel.texts('.thought');
  expect(summary).toMatch(/^Thought for (a moment|\d+ seconds?)$/);
  await bezel.click(summary);
  await bezel.see('.thought', 'I should look at the picture.');
  await bezel.audit('thought');
  await bezel.click('Think');
});

test('a full context is marked, and a message that cannot fit stays in the composer', async () => {
  await changeSetting(bezel, 'Context length', '64');
  await newChat(bezel);
  await bezel.see('.meter', '/ 64');
  for (let turn = 0; turn < 4; turn++) await ask(bezel, 'Thank you.');
  await bezel.see('.answer + .cut', 'no longer sees');

  const long = 'Hello! '.repeat(60);
  await bezel.fill('#composer', long);
  await bezel.press('Return');
  await expect
    .poll(() => bezel.texts('[role=alert]'))
    .toEqual([expect.stringMatching(/takes \d+ tokens, and the context holds 64/)]);
  await bezel.audit('context-full');
  expect([await draft(bezel), (await answers(bezel)).length]).toEqual([long, 4]);
  await changeSetting(bezel, 'Context length', '');
  await bezel.gone('[role=alert], .cut');
});

test('a second launch hands its model to the first window', async () => {
  expect(spawnSync(BINARY, ['--model', babbler(bezel)], { env: bezel.env }).status).toBe(0);
  await bezel.see('header', 'babbler');
  await bezel.see('h1', 'New chat');
});

const position = () =>
  bezel.run(() => {
    const { scrollTop: top, scrollHeight, clientHeight } = document.querySelector('.scroller') as Element;
    return { top, left: scrollHeight - clientHeight - top };
  });

test('scrolling follows the answer until the reader scrolls up, and Stop stops', async () => {
  await bezel.resize(800, 600);
  await bezel.see('#composer:focus');
  await bezel.type('Go on and on.\n');
  await until('it to follow', async () => (await position()).top > 200);
  const { x, y } = await bezel.geometry();
  await bezel.display.xdotool('mousemove', x + 500, y + 250, 'click', 4);
  await bezel.see('.to-end');
  await until('the answer to go on below', async () => (await position()).left > 250);
  const { top, left } = await position();
  await until('more of it', async () => (await position()).left > left + 50);
  expect((await position()).top).toBe(top);

  await bezel.click('Go to the end');
  await until('it to follow again', async () => (await position()).top > top + left);
  await bezel.click('Stop');
  await bezel.see('.ending', 'You stopped this answer.');
  await bezel.audit('stopped');
});

test('an answer that is cut off by a kill is kept as far as it came', async () => {
  await newChat(bezel);
  await bezel.type('Go on and on.\n');
  const early = await until('words', async () => (await answers(bezel))[0]);
  await bezel.kill();
  await bezel.start();
  await bezel.see('.ending', 'Bezel closed before this answer was finished.');
  expect((await answers(bezel))[0]?.[0]).toBe(early[0]);
  await bezel.click('Continue');
  await bezel.see('[aria-label=Stop]');
  await bezel.press('Escape');
  await bezel.see('.ending', 'You stopped this answer.');
});
