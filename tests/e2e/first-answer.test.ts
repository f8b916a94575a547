import { copyFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { TOY, answerAfter, answers, ask, draft, machine, newChat, openWith } from './harness/chatting.ts';
import { fixture, until } from './harness/index.ts';

const bezel = await machine();
afterAll(() => bezel.dispose());

const pictureIn = (selector: string) =>
  until('the picture', () =>
    bezel.run((css) => document.querySelector<HTMLImageElement>(css)?.naturalWidth, selector),
  );

test('a dropped picture is asked about, and the chat outlasts a restart', async () => {
  await openWith(bezel, TOY);
  await bezel.see('#composer:focus');
  await bezel.audit('empty');

  const photo = join(bezel.home, 'фото #1.png');
  copyFileSync(fixture('media/red-top.png'), photo);
  await bezel.run(() => (document.activeElement as HTMLElement).blur());
  await bezel.drop([photo]);
  await pictureIn('.chip img');
  await bezel.see('#composer:focus');
  rmSync(photo);

  expect(await ask(bezel, 'What is in this picture?')).toBe('I see a red shape at the top.');
  expect(await ask(bezel, 'What colour is it?')).toBe('It is red.');
  expect((await bezel.texts('.facts')).at(-1)).toMatch(/^toy · [\d,.]+ tokens\/s · \d+ tokens$/);

  rmSync(join(bezel.home, 'bezel/cache'), { recursive: true, force: true, maxRetries: 5 });
  await bezel.start();
  await expect.poll(() => answers(bezel)).toEqual(['I see a red shape at the top.', 'It is red.']);
  await bezel.see('nav .entry', 'What is in this picture?');
  await pictureIn('.question img');
  await bezel.see('#composer:focus');
  expect(await ask(bezel, 'Where is it?')).toBe('It is at the top.');
  await bezel.audit('chat');
});

test('a picture opens large', async () => {
  await bezel.click('Open фото #1.png');
  await pictureIn('.lightbox img[alt^=фото]');
  await bezel.audit('lightbox');
  await bezel.press('Escape');
  await bezel.gone('.lightbox');
});

test('a refused file is named, and the others and the draft stay', async () => {
  await newChat(bezel);
  await bezel.type('What do you hear?');
  await bezel.drop([fixture('media/claims-900-megapixels.png'), fixture('media/seven.wav')]);
  await bezel.see('.chip', 'seven.wav');
  await bezel.see('[role=alert]', 'claims-900-megapixels.png is too large');
  await bezel.audit('refused-file');
  expect(await ask(bezel, '')).toBe('I hear the digit seven.');
});

test('a recording plays', async () => {
  await bezel.click('Play seven.wav');
  await until('it to play', () => bezel.run(() => (document.querySelector('audio')?.currentTime ?? 0) > 0));
  await bezel.audit('recording');
});

test('a picture dragged from a browser gives a message, and the window stays', async () => {
  await bezel.drop(['http://127.0.0.1:9/cat.png']);
  await bezel.see('[role=alert]', 'Copy the picture and paste it here');
  expect(await bezel.run(() => location.protocol)).toBe('tauri:');
  expect(await draft(bezel)).toBe('');
});

test('a picture, a copied file and text can each be pasted', async () => {
  await newChat(bezel);
  const paste = async (type: string, content: string | Buffer, done: () => Promise<unknown>) =>
    bezel.display.withClipboard(type, content, () => bezel.press('ctrl+v').then(done));
  await paste('text/uri-list', `file://${fixture('media/two.wav')}`, () => bezel.click('Remove two.wav'));
  await bezel.see('#composer:focus');
  await paste('image/png', readFileSync(fixture('media/blue-left.png')), () => pictureIn('.chip img'));
  await paste('UTF8_STRING', 'Where is it?', () => until('the text', () => draft(bezel)));
  await bezel.audit('draft');
  expect(await answerAfter(bezel, () => bezel.click('Send'))).toBe('It is on the left.');
});
