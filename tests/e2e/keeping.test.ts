// Nothing typed, recorded or queued is dropped.

import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  answerAfter,
  babbler,
  draft,
  machine,
  newChat,
  openChat,
  openWith,
  seed,
} from './harness/chatting.ts';
import { fixture, until } from './harness/index.ts';
import { Microphone } from './harness/microphone.ts';

const bezel = await machine();
const microphone = new Microphone(bezel.home);
const picture = { name: 'red.png', bytes: readFileSync(fixture('media/red-top.png')) };

beforeAll(async () => {
  await openWith(bezel, babbler(bezel));
  await seed(bezel, [
    { title: 'Shapes', messages: [{ text: 'What is this?', picture }, 'A shape.', 'Is it round?', 'It is.'] },
    { title: 'Trip', messages: ['Where to?', 'Lisbon.', 'When?', 'In May.'] },
    { title: 'Diary', messages: Array.from({ length: 80 }, (_, index) => `Entry ${index}`) },
  ]);
});
afterAll(() => bezel.dispose());

const words = () => bezel.texts('article .words');
const edited = () => bezel.run(() => document.querySelector<HTMLTextAreaElement>('.editor textarea')?.value);
const nth = (number: number) => `article[data-place='${number}']`;

/** As a power cut would, once the latest typing or scrolling has had its 0.3 s. */
async function restart(): Promise<void> {
  await bezel.run(async () => {
    dispatchEvent(new Event('blur'));
    await new Promise((resolve) => setTimeout(resolve, 2000));
  });
  await bezel.start();
  await bezel.see('.meter');
}

/** The model would go on for ever. */
async function stopAnswer(act: () => Promise<void>): Promise<void> {
  await answerAfter(bezel, async () => {
    await act();
    await bezel.see('[aria-busy=true].words');
    await bezel.click('Stop');
  });
}

async function editAnswer(place: number, text: string): Promise<void> {
  await bezel.click('Edit', nth(place));
  await bezel.fill('.editor textarea', text);
  await bezel.click('Save');
  await bezel.see(`${nth(place)} .words`, text);
  await bezel.gone('.editor, .elsewhere');
}

test('an edit outlasts Esc, another edit, Ctrl+R, another version, another chat and a restart', async () => {
  await openChat(bezel, 'Shapes');
  await bezel.click('Edit', nth(0));
  await bezel.see('.editor textarea:focus');
  await bezel.type(' Be brief.');
  await bezel.press('Escape');
  await bezel.see('.kept-edit', 'What is this? Be brief.');

  await bezel.click('Edit', nth(3));
  await bezel.see('.editor textarea:focus');
  await bezel.type(' Quite.');
  // A menu's key overtakes those that the page has yet to take.
  await expect.poll(edited).toBe('It is. Quite.');
  await stopAnswer(() => bezel.press('ctrl+r'));
  await bezel.see('.elsewhere', 'has not been sent');
  await bezel.audit('kept-edits');
  await bezel.click('Previous version');
  await expect.poll(edited).toBe('It is. Quite.');
  await bezel.click('Cancel');
  await bezel.click('Undo');
  await expect.poll(edited).toBe('It is. Quite.');

  await bezel.click('Resume', nth(0));
  await bezel.see('.kept-edit', 'It is. Quite.');
  await openChat(bezel, 'Trip');
  await openChat(bezel, 'Shapes');
  await expect.poll(edited).toBe('What is this? Be brief.');
  await restart();
  expect(await edited()).toBe('What is this? Be brief.');
  await bezel.see('.kept-edit', 'It is. Quite.');
});

test('an edit adds and removes files, and an earlier file is used again', async () => {
  await bezel.click('Discard');
  await bezel.gone('.kept-edit');
  await bezel.click('Remove red.png');
  await bezel.gone('.chip');
  await bezel.drop([fixture('media/blue-left.png')]);
  await bezel.see('.editor .chip', 'blue-left.png');
  await bezel.audit('edit-files');
  await stopAnswer(() => bezel.click('Send', '.editor'));
  expect(await bezel.texts('.question .words')).toEqual(['What is this? Be brief.']);
  expect(await bezel.has('[aria-label="Attach red.png again"]')).toBe(false);
  await bezel.click('Attach blue-left.png again');
  await bezel.see('.composer .chip', 'blue-left.png');
});

test('a version comes back with its branch, and looking at a search hit changes nothing', async () => {
  await openChat(bezel, 'Trip');
  await editAnswer(3, 'In June.');
  await bezel.click('Previous version', nth(3));
  await bezel.see(nth(3), 'In May.');
  await editAnswer(1, 'Porto.');
  await bezel.click('Previous version', nth(1));
  const branch = ['Where to?', 'Lisbon.', 'When?', 'In May.'];
  await expect.poll(words).toEqual(branch);

  await bezel.fill('#search', 'Porto');
  await bezel.see('nav mark', 'Porto');
  await bezel.press('Return');
  await bezel.see('.elsewhere', 'another version');
  expect(await words()).toEqual(['Where to?', 'Porto.']);
  await bezel.audit('glance');
  await bezel.click('Clear search');
  await openChat(bezel, 'Diary');
  await openChat(bezel, 'Trip');
  expect(await words()).toEqual(branch);
});

test('the chat, the place and the sidebar are as they were left', async () => {
  const top = () => bezel.run((css) => document.querySelector(css)?.getBoundingClientRect().top, nth(41));
  await openChat(bezel, 'Diary');
  await until('earlier messages', async () => {
    await bezel.run(() => document.querySelector('.scroller')?.scrollBy(0, -2000));
    return bezel.has(nth(0));
  });
  await bezel.run((css) => document.querySelector(css)?.scrollIntoView({ block: 'center' }), nth(41));
  await bezel.run(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))));
  const left = (await top()) ?? NaN;
  await openChat(bezel, 'Trip');
  await openChat(bezel, 'Diary');
  await expect.poll(top).toBeCloseTo(left, -0.6);
  await bezel.press('ctrl+b');
  await bezel.gone('nav');
  await restart();
  expect([await bezel.texts('h1'), await bezel.has('nav')]).toEqual([['Diary'], false]);
  await expect.poll(top).toBeCloseTo(left, -0.6);
  await bezel.press('ctrl+b');
});

test('Enter during an answer queues, and Stop holds the queue', async () => {
  await newChat(bezel);
  await bezel.type('Go on.\nAnd then?\nWhy?\n');
  await bezel.see('.queue', 'Sends after the message above');
  await bezel.see('.queue', 'Sends when this answer ends');
  await bezel.press('Escape');
  await bezel.see('.queue .held', 'You stopped');
  await bezel.audit('queue');
  await bezel.press('Up');
  await expect.poll(() => draft(bezel)).toBe('Why?');
  await stopAnswer(() => bezel.click('Send now'));
  expect(await bezel.texts('.question .words, .queue')).toEqual(['Go on.', 'And then?']);
});

/** Pastes large pictures, presses Enter while they are read, and again in each of some chats, all at once. */
async function enterWhileReading(text: string, then: string[]): Promise<void> {
  const paths = [1, 2].map((number) => join(bezel.home, `${text} ${number}.png`));
  for (const path of paths) execFileSync('convert', ['-size', '1600x1600', 'xc:red', `png24:${path}`]);
  await bezel.fill('#composer', text);
  await bezel.run((steps) => {
    const find = async (css: string) => {
      while (!document.querySelector(css)) await new Promise((resolve) => setTimeout(resolve));
      return document.querySelector(css) as HTMLElement;
    };
    const enter = async () =>
      (await find('#composer')).dispatchEvent(new KeyboardEvent('keydown', { key: 'Enter', bubbles: true }));
    void find('.arriving').then(async () => {
      await enter();
      document.body.dataset.queued = (await find('.queue .status')).innerText;
      for (const title of steps) {
        (await find(`.entry[title='${title}']`)).click();
        await find(`.entry[title='${title}'][aria-current=true]`);
        await enter();
      }
    });
  }, then);
  const uris = paths.map((path) => pathToFileURL(path).href).join('\r\n');
  await bezel.display.withClipboard('text/uri-list', uris, async () => {
    await bezel.press('ctrl+v');
    await bezel.see('body[data-queued*="Sends when the files have been read"]');
  });
}

test('Enter while files are read sends them all, or keeps them with a word', async () => {
  await bezel.fill('#composer', '');
  await enterWhileReading('Both', ['Trip', 'Go on.']);
  await bezel.see('.question', 'Both');
  expect((await bezel.texts('.question .sent')).length).toBe(2);

  // The answer is still being written, so this one cannot go before the kill.
  await bezel.run(() => delete document.body.dataset.queued);
  await enterWhileReading('Later', []);
  await bezel.start();
  await bezel.see('.queue .held', '2 files · Bezel closed before this was sent.');
  await bezel.click('Take back');
  await bezel.see('.chip', 'Later 2.png');
  expect([await draft(bezel), (await bezel.texts('.chip')).length]).toEqual(['Later', 2]);
});

test('a long paste becomes a chip, and text again', async () => {
  await newChat(bezel);
  const long = 'All work and no play.\n'.repeat(300);
  await bezel.display.withClipboard('UTF8_STRING', long, async () => {
    await bezel.press('ctrl+v');
    await bezel.see('.chip', 'Pasted text.txt');
  });
  expect(await draft(bezel)).toBe('');
  await bezel.audit('paste');
  await bezel.click('Put in the message');
  await bezel.gone('.chip');
  expect(await draft(bezel)).toBe(long);
  await bezel.fill('#composer', '');
});

function record(act: () => Promise<void>): Promise<void> {
  return microphone.whileHearing(fixture('media/seven.wav'), async () => {
    await bezel.click('Record');
    await bezel.see('[role=timer]', '0:01');
    await act();
  });
}

test('Esc closes the search and stops the answer before it discards a recording, which can be undone', async () => {
  await bezel.type('Go on and on.\n');
  await bezel.see('[aria-busy=true].words');
  await record(async () => {
    await bezel.fill('#search', 'Porto');
    await bezel.press('Escape');
    await bezel.gone('[aria-label="Clear search"]');
    await bezel.press('Escape');
    await bezel.see('.ending', 'You stopped');
    await bezel.press('Escape');
    await bezel.see('#composer:focus');
    expect(await bezel.has('.recorder')).toBe(true);
    await bezel.press('Escape');
  });
  await bezel.click('Undo');
  await bezel.see('.chip', 'Recording.wav');
});

test('a recording outlasts a full draft and a kill', async () => {
  const folder = join(bezel.home, 'notes');
  mkdirSync(folder);
  for (let number = 1; number < 50; number++) writeFileSync(join(folder, `${number}.txt`), `Note ${number}`);
  await bezel.drop([folder]);
  await bezel.click('Attach 49 files');
  await expect.poll(async () => (await bezel.texts('.chip')).length).toBe(50);
  await record(() => bezel.kill());
  await bezel.start();
  await expect
    .poll(async () => (await bezel.texts('.chip')).slice(50))
    .toEqual([expect.stringContaining('0:01')]);
  await bezel.see('.notices', '51');
});
