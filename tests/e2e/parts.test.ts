// Answers with every kind of part, and the next step after each kind of failure.

import { createHash } from 'node:crypto';
import { cpSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  TOY,
  changeSetting,
  dismissToast,
  importFile,
  inSettings,
  machine,
  newChat,
  openChat,
  openWith,
  seed,
} from './harness/chatting.ts';
import { fixture } from './harness/index.ts';

const MARKUP = '<img src=x onerror=alert(1)> **not bold**';
const picture = { name: 'map.png', bytes: readFileSync(fixture('media/red-top.png')) };
const hash = createHash('sha256').update(picture.bytes).digest('hex');

const parts = [
  { type: 'thought', text: 'I should look it up.' },
  {
    type: 'sources',
    sources: [{ number: 1, name: 'tides.pdf', page: 3, text: `Neap tides are low. ${MARKUP}` }],
  },
  { type: 'text', text: 'Let me check.' },
  { type: 'toolCall', id: '1', name: 'get_weather', server: 'sky', arguments: '{"city": "Oslo"}' },
  { type: 'toolResult', call: '1', text: `drizzle\n${MARKUP}`, files: [hash] },
  { type: 'text', text: 'It is **wet** [1].' },
];

const STEPS = {
  outOfMemory: ['Choose a smaller model…', 'Shorten the context…'],
  diskFull: ['Free up space…', 'Export chats…'],
  readOnly: ['Show folder', 'Export chats…'],
  fileDamaged: ['Repair the model…', 'Restore from an archive…'],
  contextFull: ['Lengthen the context…', 'Choose another model…'],
};

const bezel = await machine();
afterAll(() => bezel.dispose());

beforeAll(async () => {
  await openWith(bezel, TOY);
  await seed(bezel, [
    { title: 'Weather', messages: ['Is it wet?', { text: '', parts, picture }] },
    ...Object.keys(STEPS).map((errorCode) => ({
      title: errorCode,
      messages: ['Hello!', { text: 'Hel', answer: { ending: 'failed', error: 'it went wrong', errorCode } }],
    })),
  ]);
});

test("an answer's parts come in order, folded, and what tools and files said stays text", async () => {
  await openChat(bezel, 'Weather');
  const folds = [
    'Thought for a moment',
    'Read 1 passage',
    'Called get_weather on sky',
    'Result from get_weather',
  ];
  expect(await bezel.texts('.answer :is(.fold, .prose)')).toEqual([
    ...folds.slice(0, 2),
    'Let me check.',
    ...folds.slice(2),
    'It is wet [1].',
  ]);
  for (const fold of folds) await bezel.click(fold);
  expect(await bezel.texts('.verbatim')).toEqual([
    `Neap tides are low. ${MARKUP}`,
    '{"city": "Oslo"}',
    `drizzle\n${MARKUP}`,
  ]);
  const pictures = () =>
    [...document.querySelectorAll<HTMLImageElement>('.answer img')].map((it) => it.naturalWidth > 0);
  await expect.poll(() => bezel.run(pictures)).toEqual([true]);
  await bezel.audit('parts');
});

test('a search unfolds the part that it found', async () => {
  await newChat(bezel);
  await bezel.fill('#search', 'drizzle');
  await bezel.see('nav mark', 'drizzle');
  await bezel.run(() => document.querySelector<HTMLElement>('nav mark')?.click());
  await expect.poll(() => bezel.texts('.verbatim')).toEqual([`drizzle\n${MARKUP}`]);
  await bezel.fill('#search', '');
});

test('a failed answer offers the next steps for its kind of failure', async () => {
  for (const [code, steps] of Object.entries(STEPS)) {
    await openChat(bezel, code);
    expect(await bezel.texts('.ending button')).toEqual([...steps, 'Continue']);
  }
  await openChat(bezel, 'outOfMemory');
  await bezel.audit('next-steps');
  await bezel.click('Shorten the context…');
  await bezel.see('dialog', 'Context length');
  await bezel.click('Close', 'dialog');
  await openChat(bezel, 'readOnly');
  await bezel.click('Show folder');
  await expect.poll(() => bezel.opened()).toEqual([bezel.data]);
});

test('a message that is too long offers a longer context', async () => {
  await changeSetting(bezel, 'Context length', '64');
  await newChat(bezel);
  await bezel.fill('#composer', 'Hello! '.repeat(100));
  await expect.poll(() => bezel.texts('.notices .error button')).toEqual(STEPS.contextFull);
  await bezel.fill('#composer', '');
});

test('an export and an import name the attachment that is damaged, and go on', async () => {
  writeFileSync(join(bezel.data, 'attachments', hash), 'bit rot');
  const archive = join(bezel.home, 'all.zip');
  await inSettings(bezel, async () => {
    await bezel.click('Export…');
    await bezel.choosePath('Export All Chats', archive);
    await bezel.see('.toast', 'all.zip');
  });
  await bezel.see('.toast', 'The export leaves out 1 damaged or missing attachment: map.png.');
  await bezel.audit('left-out');
  await dismissToast(bezel);
  await importFile(bezel, archive);
  await bezel.see('.toast', 'The archive lacks 1 damaged or missing attachment: map.png.');
});

test('a model whose file is cut short offers a repair', async () => {
  const model = join(bezel.home, 'cut');
  cpSync(TOY, model, { recursive: true });
  truncateSync(join(model, 'model.safetensors'), 100_000);
  await bezel.start('--model', model);
  await bezel.see('.notices .error', 'Could not load');
  expect(await bezel.texts('.notices .error button')).toEqual(['Repair the model…', 'Try again']);
  await bezel.audit('model-damaged');
});

test('a file that is still being read can be stopped, with no error', async () => {
  await openWith(bezel, TOY);
  // An hour of sound, in a sparse file.
  const long = join(bezel.home, 'long.wav');
  const header = Buffer.from(readFileSync(fixture('media/one-8k.wav')).subarray(0, 44));
  const bytes = 3600 * header.readUInt32LE(28);
  header.writeUInt32LE(36 + bytes, 4);
  header.writeUInt32LE(bytes, 40);
  writeFileSync(long, header);
  truncateSync(long, 44 + bytes);
  await bezel.drop([long]);
  await bezel.see('.arriving', 'long.wav');
  if (process.env.BEZEL_SHOTS) await bezel.screenshot(join(process.env.BEZEL_SHOTS, 'reading.png'));
  await bezel.click('Stop reading long.wav');
  await bezel.gone('.arriving');
  expect(await bezel.texts('.chip, .notices .error, .toast')).toEqual([]);
});
