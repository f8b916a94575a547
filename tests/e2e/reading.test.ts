import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TOY, answerAfter, machine, newChat, openWith } from './harness/chatting.ts';
import { fixture, until } from './harness/index.ts';

const bezel = await machine({ context: 1024 });
beforeAll(() => openWith(bezel, TOY));
afterAll(() => bezel.dispose());

async function openWhatWasRead(name: string): Promise<void> {
  await bezel.click(`Show what was read of ${name}`);
  await bezel.see('dialog', 'As the model gets it');
}

async function close(): Promise<void> {
  await bezel.press('Escape');
  await bezel.gone('dialog');
}

test('a workbook shows its sheets and what was left out, and can be searched', async () => {
  await bezel.drop([fixture('media/documents/ponds.xlsx')]);
  await bezel.see('.chip', 'Partly read');
  await bezel.audit('partly-read');
  await openWhatWasRead('ponds.xlsx');
  await bezel.see('.read', '| North | 4 |');
  await bezel.see('.read .notice', 'hidden');
  await bezel.type('th |\n');
  await bezel.see('dialog [role=status]', '2 of 2');
  expect(await bezel.texts('.read mark.current')).toEqual(['th |']);
  await bezel.audit('read-workbook');
  await close();
  expect(await bezel.texts('.mine')).toEqual([]);
  await bezel.click('Remove ponds.xlsx');
  await bezel.gone('.chip');
});

test('a scanned page is shown as the picture that the model gets', async () => {
  await bezel.drop([fixture('media/formats/letter.pdf')]);
  await openWhatWasRead('letter.pdf');
  await bezel.see('.read', 'Dear reader');
  expect(await bezel.texts('.read h3')).toEqual(['Page 1', 'Page 2', 'Page 3']);
  await until('the page', () =>
    bezel.run(() => document.querySelector<HTMLImageElement>('.read img')?.naturalWidth),
  );
  await bezel.audit('read-scan');
  await close();
  await bezel.click('Remove letter.pdf');
  await bezel.gone('.chip');
});

test('a long screenshot says what its pieces cost', async () => {
  const screenshot = join(bezel.home, 'long.png');
  execFileSync('convert', [fixture('media/red-top.png'), '-resize', '700x6000!', screenshot]);
  await bezel.drop([screenshot]);
  await bezel.see('.chip', 'pieces');
  await bezel.see('.chip', 'tokens');
  await openWhatWasRead('long.png');
  await until('its pieces', async () => (await bezel.texts('.read img')).length > 2);
  await close();
  await bezel.click('Remove long.png');
  await bezel.gone('.chip');
});

test('a long recording that was sent shows its transcript, with times', async () => {
  await newChat(bezel);
  const talk = join(bezel.home, 'talk.flac');
  execFileSync('ffmpeg', ['-v', 'error', '-i', fixture('media/seven.wav'), '-af', 'apad=whole_dur=65', talk]);
  await bezel.drop([talk]);
  await openWhatWasRead('talk.flac');
  await bezel.see('.read', 'the recording itself');
  await close();
  await answerAfter(bezel, () => bezel.click('Send'));
  await openWhatWasRead('talk.flac');
  await bezel.see('.read h3', '00:00');
  await bezel.see('.read pre');
  await bezel.audit('read-transcript');
  await close();
});
