import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TOY, ask, dismissToast, machine, newChat, openWith } from './harness/chatting.ts';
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
