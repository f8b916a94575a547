import { execFileSync } from 'node:child_process';
import { closeSync, openSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TOY, ask, dismissToast, machine, newChat, openWith } from './harness/chatting.ts';
import { fixture } from './harness/index.ts';

const bezel = await machine();
const pipe = join(bezel.home, 'microphone');
const seven = readFileSync(fixture('media/seven.wav'));

beforeAll(async () => {
  // ALSA's default device becomes whatever is written to a pipe.
  execFileSync('mkfifo', [pipe]);
  const source = `{ type file slave.pcm null file /dev/null infile "${pipe}" }`;
  writeFileSync(
    join(bezel.home, '.asoundrc'),
    `pcm.!default { type plug slave { pcm ${source} format S16_LE channels 1 rate ${seven.readUInt32LE(24)} } }`,
  );
  await openWith(bezel, TOY);
});
afterAll(() => bezel.dispose());

/** Records `samples` and some silence, and then clicks a button. */
async function record(samples: Buffer, button: string): Promise<void> {
  const microphone = openSync(pipe, 'r+');
  writeSync(microphone, Buffer.concat([samples], 2.4 * seven.readUInt32LE(24)));
  await bezel.click('Record');
  await bezel.see('[role=timer]', '0:01');
  if (samples.length > 0 && button === 'Done') await bezel.audit('microphone');
  await bezel.click(button, '.recorder');
  // A read that is waiting for more would keep the device from closing.
  await new Promise((later) => setTimeout(later, 1000));
  closeSync(microphone);
  await bezel.gone('.recorder');
}

test('the microphone is heard, can be cancelled, and silence is reported', async () => {
  await record(seven.subarray(44), 'Cancel');
  await record(Buffer.alloc(0), 'Done');
  await bezel.see('[role=alert]', 'only silence');
  expect(await bezel.texts('.chip')).toEqual([]);
  await record(seven.subarray(44), 'Done');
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
  await bezel.click('Export CSV…');
  await bezel.choosePath('Export Table', join(bezel.home, 'table.csv'));
  await bezel.see('.toast', 'table.csv');
  expect(readFileSync(join(bezel.home, 'table.csv'), 'utf8').split('\r\n')[2]).toBe(
    `"blue-left.png","","${said[1]}","finished"`,
  );
  await dismissToast(bezel);
  expect(await ask(bezel, 'What colour is it?')).toBe('It is blue.');
  await bezel.audit('ask-each');
});
