// What a user does in a chat, step by step.

import { cpSync, readdirSync, readFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type SeedChat, writeArchive } from './archive.ts';
import { Bezel, fixture } from './index.ts';

export const TOY = fixture('checkpoints/toy');

export const HELLO = 'Hello! Show me a shape or say a digit.';

/** A machine whose saved settings are these, with greedy decoding. */
export async function machine(
  settings: object = {},
  env: NodeJS.ProcessEnv = {},
  hasShortcuts = false,
): Promise<Bezel> {
  const bezel = await Bezel.create(env);
  const sampling = { temperature: 0, topK: 0, topP: 1 };
  // With a shortcut, each start would make a second webview.
  const quick_ask = hasShortcuts ? undefined : { askShortcut: null, snipShortcut: null };
  mkdirSync(bezel.data, { recursive: true });
  writeFileSync(
    join(bezel.data, 'settings.json'),
    JSON.stringify({ settings: { sampling, ...settings }, quick_ask }),
  );
  return bezel;
}

/** Installs a model with random weights and no stop token, which never runs out of things to say. */
export function babbler(bezel: Bezel): string {
  const folder = join(bezel.home, '.lmstudio/models/me/babbler');
  cpSync(fixture('checkpoints/edge'), folder, { recursive: true });
  // A stop token is known by its id in either config, or by its text.
  for (const name of readdirSync(folder).filter((name) => !name.endsWith('.safetensors'))) {
    const text = readFileSync(join(folder, name), 'utf8')
      .replaceAll('eos_token_id', 'unused_id')
      .replaceAll('<eos>', '<unused>')
      .replaceAll('<turn|>', '<pause|>')
      .replaceAll('<|tool_response>', '<|reply>');
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

export async function openWith(bezel: Bezel, model: string): Promise<void> {
  await bezel.start('--model', model);
  await bezel.see('.meter');
}

export async function newChat(bezel: Bezel): Promise<void> {
  await bezel.press('ctrl+n');
  await bezel.see('h1', 'New chat');
  await bezel.see('#composer:focus');
}

/** Does something that brings a new answer, and returns its text once it has ended. */
export async function answerAfter(bezel: Bezel, act: () => Promise<void>): Promise<string | undefined> {
  await bezel.run(() =>
    document.querySelectorAll<HTMLElement>('.answer').forEach((it) => (it.dataset.old = '')),
  );
  await act();
  await bezel.see('.answer:not([data-old]) .tools');
  return (await answers(bezel)).at(-1);
}

/** Types into whatever has the focus, and presses Enter. */
export function ask(bezel: Bezel, question: string): Promise<string | undefined> {
  return answerAfter(bezel, () => bezel.type(`${question}\n`));
}

export function answers(bezel: Bezel): Promise<string[]> {
  return bezel.texts('.answer .words');
}

export function draft(bezel: Bezel): Promise<string | undefined> {
  return bezel.run(() => document.querySelector<HTMLTextAreaElement>('#composer')?.value);
}

export async function openChat(bezel: Bezel, title: string): Promise<void> {
  await bezel.click(title, 'nav');
  await bezel.see('h1', title);
}

export async function inSettings(bezel: Bezel, act: () => Promise<unknown>): Promise<void> {
  await bezel.click('Settings', 'nav');
  await bezel.see('dialog', 'Folders and data');
  await act();
  await bezel.click('Close', 'dialog');
  await bezel.gone('dialog');
}

export function changeSetting(bezel: Bezel, name: string, value: string): Promise<void> {
  return inSettings(bezel, () => bezel.fill(`dialog :is(input, textarea)[aria-label='${name}']`, value));
}

export async function importFile(bezel: Bezel, path: string): Promise<void> {
  await inSettings(bezel, async () => {
    await bezel.click('Import…');
    await bezel.choosePath('Import Chats', path);
  });
}

/** If it has not left by itself. */
export async function dismissToast(bezel: Bezel): Promise<void> {
  await bezel.run(() => document.querySelector<HTMLElement>('.toast [aria-label=Dismiss]')?.click());
}

export async function seed(bezel: Bezel, chats: SeedChat[]): Promise<void> {
  const path = join(bezel.home, 'seed.zip');
  writeArchive(path, chats);
  await importFile(bezel, path);
  await bezel.see('nav .entry');
  await dismissToast(bezel);
}
