// A folder and a long document as sources, and the proof of an answer.

import { cpSync, mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TOY, answerAfter, ask, machine, newChat, openChat, openWith, seed } from './harness/chatting.ts';
import { fixture, until } from './harness/index.ts';

const bezel = await machine({ context: 2048, answerLimit: 12 });
const folder = join(bezel.home, 'River');
beforeAll(() => openWith(bezel, TOY));
afterAll(() => bezel.dispose());

/** A PDF with a page for each list of lines. The first of a page is its heading. */
function writePdf(name: string, pages: string[][]): void {
  const objects = pages.flatMap((lines, page) => {
    const draw = (line: string, at: number) =>
      `BT /F ${at ? 12 : 20} Tf 70 ${720 - 40 * at} Td (${line}) Tj ET`;
    const content = lines.map(draw).join('\n');
    return [
      `<</Type/Page/Parent 2 0 R/Contents ${4 + 2 * page} 0 R>>`,
      `<</Length ${content.length}>>stream\n${content}\nendstream`,
    ];
  });
  const kids = pages.map((_, page) => `${3 + 2 * page} 0 R`).join(' ');
  const font = '/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>';
  const tree = `<</Type/Pages/Count ${pages.length}/Kids[${kids}]/MediaBox[0 0 612 792]${font}>>`;
  const body = ['<</Type/Catalog/Pages 2 0 R>>', tree, ...objects].map(
    (it, at) => `${at + 1} 0 obj ${it} endobj\n`,
  );
  writeFileSync(join(folder, name), `%PDF-1.4\n${body.join('')}trailer <</Root 1 0 R>>\n%%EOF\n`);
}

const rules = (hour: string) => [
  ['Fees', 'A barge pays twelve coins at each gate of the canal.'],
  ['Hours', `The keeper opens the northern lock at ${hour}, in any weather.`],
];

async function close(): Promise<void> {
  await bezel.press('Escape');
  await bezel.gone('dialog');
}

async function openFirstSource(name: string): Promise<void> {
  await bezel.click('Read 1 passage');
  await bezel.click(`[1] ${name}`);
}

test('a dropped folder is searched, a citation opens its marked page, and a change gives the new passage', async () => {
  mkdirSync(folder);
  writePdf('rules.pdf', rules('dawn'));
  writeFileSync(join(folder, 'broken.bin'), new Uint8Array([0, 1, 2, 255]));
  cpSync(fixture('media/seven.wav'), join(folder, 'call.wav'));
  await bezel.drop([folder]);
  await bezel.see('.notices', 'Search River whenever you ask?');
  await bezel.audit('folder-dropped');
  await bezel.click('Search the folder');
  await bezel.see('.folders', '3 files · 1 not read');

  await ask(bezel, 'When does the keeper open?');
  await openFirstSource('rules.pdf, Page 2, Hours');
  await bezel.see('dialog mark', 'northern lock at dawn');
  await until('the page', () =>
    bezel.run(() => document.querySelector<HTMLImageElement>('dialog img')?.naturalWidth),
  );
  const tops = await bezel.run(() =>
    [...document.querySelectorAll<HTMLElement>('.line')].map((it) => it.style.top),
  );
  expect(tops.map((top) => Math.round(parseFloat(top)))).toEqual([7, 13]);
  await bezel.audit('source-page');
  await close();

  writePdf('rules.pdf', rules('noon'));
  await bezel.click('[1] rules.pdf, Page 2, Hours');
  await bezel.see('dialog .notice', 'The file has changed since.');
  await close();
  await ask(bezel, 'When does the northern keeper open now?');
  await bezel.click('Read 1 passage');
  expect((await bezel.texts('.verbatim')).map((text) => /dawn|noon/.exec(text)?.[0])).toEqual([
    'dawn',
    'noon',
  ]);
  await bezel.audit('sources');
  await ask(bezel, 'Which planet has large icy rings?');
  await bezel.see('.answer', 'No passage matched.');
});

test('its recording is read once the cost has been seen, and plays from its citation', async () => {
  await bezel.click('River');
  await bezel.see('dialog li', 'broken.bin');
  await bezel.click('Have them read…');
  await bezel.see('dialog .notice', 'would read 1 recording');
  await bezel.audit('folder');
  await bezel.click('Read them');
  await bezel.gone('dialog', 'recording');
  await close();
  await ask(bezel, 'Which telephone call mentions digit seven?');
  await openFirstSource('call.wav, at 0:00');
  await bezel.see('dialog', 'the words that the model made out');
  await bezel.see('dialog audio');
  await close();
});

test('a folder that vanishes says so and comes back, and removing it deletes its index', async () => {
  renameSync(folder, `${folder}.away`);
  await bezel.see('.folders', 'Not up to date');
  renameSync(`${folder}.away`, folder);
  await bezel.see('.folders', '3 files');
  await bezel.click('River');
  await bezel.click('Pause');
  await bezel.see('dialog', 'Paused');
  await bezel.click('Remove');
  await bezel.gone('.folders');
  expect(readdirSync(join(bezel.home, 'bezel/cache/indexes'))).toEqual([]);
});

test('a folder is chosen from the menu, and for a project', async () => {
  await newChat(bezel);
  await bezel.press('ctrl+shift+o');
  await bezel.choosePath('Choose a folder to ask about', folder);
  await bezel.see('.folders', 'River');
  await bezel.click('Chat options', 'main');
  await bezel.click('New project…');
  await bezel.see('dialog', 'Folders');
  await bezel.drop([folder], async () => true);
  await bezel.click('Search the folder');
  await bezel.click('River · 3 files · 1 not read');
  await bezel.audit('project-folder');
  await close();
});

test('a long document offers its ways, and the answer says which was taken', async () => {
  await newChat(bezel);
  const path = join(bezel.home, 'locks.md');
  const section = (_: unknown, at: number) =>
    `# Lock ${at}\n\nKeeper k${at} opens it at dawn for barges.\n\n`;
  writeFileSync(path, Array.from({ length: 150 }, section).join(''));
  await bezel.drop([path]);
  await bezel.see('.way', 'Find the passages');
  expect(await bezel.texts('.notices .error')).toEqual([]);
  await bezel.run(() => document.querySelector<HTMLElement>('.way')?.click());
  await bezel.see('[role=menuitemradio]', 'list everything · about');
  await bezel.audit('ways');
  await bezel.click('Read it in parts');
  await bezel.see('.way', 'Read it in parts');
  await answerAfter(bezel, () => bezel.type('Who opens them?\n'));
  await bezel.see('.answer .notice', 'parts, and the answer is from the notes');
  await bezel.audit('in-parts');
});

test('an invented quotation and a citation of no source are marked', async () => {
  const text = 'It "opens at dawn" [1], and it "closes at noon" [2].';
  const checks = [
    { type: 'citation', written: '[1]', numbers: [1], missing: [] },
    { type: 'citation', written: '[2]', numbers: [2], missing: [2] },
    { type: 'quotation', written: 'opens at dawn', cited: [1], foundIn: 1 },
    { type: 'quotation', written: 'closes at noon', cited: [2], foundIn: null },
  ];
  const sources = [{ number: 1, name: 'old.txt', path: '/nowhere/old.txt', text: 'The lock opens at dawn.' }];
  const parts = [
    { type: 'sources', sources },
    { type: 'text', text },
    { type: 'checks', checks },
  ];
  await seed(bezel, [{ title: 'Quoted', messages: ['When?', { text, parts }] }]);
  await openChat(bezel, 'Quoted');
  expect(await bezel.texts('.prose')).toEqual([text]);
  expect(await bezel.texts('.prose .fault')).toEqual(['closes at noon', '2']);
  expect(await bezel.texts('.checks li')).toEqual([
    'The model was given no such source: [2]',
    'Quotation found in [1]: “opens at dawn”',
    'Quotation not found in the sources: “closes at noon”',
  ]);
  await bezel.audit('checks');
  await bezel.click('Open source 1');
  await bezel.see('dialog', 'moved or deleted since');
  await close();
});
