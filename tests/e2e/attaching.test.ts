import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  TOY,
  answerAfter,
  ask,
  changeSetting,
  dismissToast,
  machine,
  newChat,
  openWith,
} from './harness/chatting.ts';
import { fixture } from './harness/index.ts';
import { Microphone } from './harness/microphone.ts';

const bezel = await machine();
const microphone = new Microphone(bezel.home);
beforeAll(() => openWith(bezel, TOY));
afterAll(() => bezel.dispose());

/** Records a second of a WAV file, or of silence, and then clicks a button. */
async function record(wav: string | undefined, button: string): Promise<void> {
  await microphone.whileHearing(wav, async () => {
    await bezel.click('Record');
    await bezel.see('[role=timer]', '0:01');
    if (wav && button === 'Done') await bezel.audit('microphone');
    await bezel.click(button, '.recorder');
  });
  await bezel.gone('.recorder');
}

test('the microphone is heard, can be cancelled, and silence is reported', async () => {
  await record(fixture('media/seven.wav'), 'Cancel');
  await record(undefined, 'Done');
  await bezel.see('[role=alert]', 'only silence');
  expect(await bezel.texts('.chip')).toEqual([]);
  await record(fixture('media/seven.wav'), 'Done');
  await bezel.see('.chip', 'Recording.wav');
  expect(await ask(bezel, 'What do you hear?')).toBe('I hear the digit seven.');
});
test('a screenshot gets more detail, and the choices show their cost', async () => {
  await newChat(bezel);
  const screenshot = join(bezel.home, 'screen.png');
  execFileSync('convert', [fixture('media/red-top.png'), '-resize', '1200x700!', screenshot]);
  await bezel.drop([screenshot]);
  await bezel.click('High detail');
  await bezel.see('[aria-checked=true]', 'Screenshots and charts · 5');
  await bezel.audit('detail');
  await bezel.click('Lowest');
  await bezel.see('.chip', 'Lowest detail');
  await bezel.see('#composer:focus');
  expect(await ask(bezel, 'What colour is it?')).toBe('It is red.');
});

test('one question is asked of each file, and the table is exported', async () => {
  await newChat(bezel);
  await bezel.drop(['red-top.png', 'blue-left.png', 'seven.wav'].map((name) => fixture(`media/${name}`)));
  await bezel.see('.chip', 'seven.wav');
  await bezel.audit('several-files');
  await bezel.click('Ask each');
  await bezel.see('.each', '3 of 3 files answered');
  const said = [
    'I see a red shape at the top.',
    'I see a blue shape on the left.',
    'I hear the digit seven.',
  ];
  expect(await bezel.texts('.each .markdown')).toEqual(said);

  await bezel.run(() =>
    document.querySelector<HTMLElement>('[aria-label="Follow up on blue-left.png"]')?.click(),
  );
  await bezel.click('Export');
  await bezel.click('CSV…');
  await bezel.choosePath('Export Table', join(bezel.home, 'table.csv'));
  await bezel.see('.toast', 'table.csv');
  expect(readFileSync(join(bezel.home, 'table.csv'), 'utf8').split('\r\n')[2]).toBe(
    `"blue-left.png","","${said[1]}","finished"`,
  );
  await dismissToast(bezel);
  expect(await ask(bezel, 'What colour is it?')).toBe('It is blue.');
  await bezel.audit('ask-each');
});

test('documents, a video and a long recording each say what they are', async () => {
  await newChat(bezel);
  const [notes, talk] = [join(bezel.home, 'notes.md'), join(bezel.home, 'talk.flac')];
  writeFileSync(notes, '# Notes');
  execFileSync('ffmpeg', ['-v', 'error', '-i', fixture('media/seven.wav'), '-af', 'apad=whole_dur=65', talk]);
  await bezel.drop([notes, fixture('media/formats/letter.pdf'), fixture('video/quick.mp4'), talk]);
  await bezel.see('.chip', 'in 3 pieces');
  const chips = (await bezel.texts('.chip')).map((text) => text.replace(/\s+/g, ' '));
  expect(chips).toEqual([
    'notes.md',
    'letter.pdf 3 pages As text',
    'quick.mp4 0:05 Partly read',
    'talk.flac 1:05 in 3 pieces',
  ]);
  await bezel.audit('files-of-all-kinds');
  await bezel.click('As text');
  await bezel.audit('pages');
  await bezel.click('Pictures, lowest detail');
  await bezel.see('.chip', 'Pictures, lowest');
  await bezel.click('Open letter.pdf');
  await bezel.see('dialog', 'Page 3');
  await bezel.audit('first-page');
  await bezel.click('Close', 'dialog');
});

test('a recording that is too long for the context is announced, and then transcribed', async () => {
  for (const name of ['notes.md', 'letter.pdf', 'quick.mp4']) {
    await bezel.click(`Remove ${name}`);
    // The next chip moves into its place.
    await bezel.gone('.chip', name);
  }
  await changeSetting(bezel, 'Context length', '1024');
  await bezel.see('.notices', 'will transcribe it first');
  await bezel.audit('too-much-sound');
  expect(await answerAfter(bezel, () => bezel.click('Send'))).toBeTruthy();
  expect(await bezel.texts('[role=alert]')).toEqual([]);
  await bezel.gone('.notices', 'transcribe');
});

test('a recording that is being made when Bezel quits is in the draft at the next start', async () => {
  await newChat(bezel);
  await microphone.whileHearing(fixture('media/seven.wav'), async () => {
    await bezel.click('Record');
    await bezel.see('[role=timer]', '0:01');
    await bezel.press('ctrl+q');
  });
  await bezel.ended();
  await bezel.start();
  await bezel.see('.chip', 'Recording.wav');
});
