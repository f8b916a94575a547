// Exporting and importing, with a word on how it went.

import { type Chat, CommandError, call, on } from '../api';
import { type Toast, toasts } from '../components/toasts.svelte';
import { count, someOf } from '../words';
import { chats } from './chats.svelte';
import { presets } from './presets.svelte';
import { view } from './view.svelte';

export async function exportChat({ id }: Chat): Promise<void> {
  const path = await call('export_chat', { chat: id });
  if (path) toasts.show({ text: `Saved as ${path}` });
}

export async function exportArchive(): Promise<void> {
  await view.conversation?.save();
  const path = await stoppable('Exporting your chats…', call('export_archive'));
  if (path) toasts.show({ text: `Saved as ${path}` });
}

export async function exportChats(exported: Chat[]): Promise<void> {
  await view.conversation?.save();
  const ids = exported.map(({ id }) => id);
  const path = await stoppable(`Exporting ${count(ids.length, 'chat')}…`, call('export_chats', { ids }));
  if (path) toasts.show({ text: `Saved as ${path}` });
}

export async function importArchive(): Promise<void> {
  const imported = await stoppable('Importing chats…', call('import_archive'));
  if (!imported) return;
  const { added, updated, unchanged, missingFiles, unreadable } = imported;
  const sentences = [
    `Imported ${count(added, 'new chat')}.`,
    updated > 0 && `Added messages to ${count(updated, 'chat')}.`,
    unchanged > 0 && `Skipped ${count(unchanged, 'chat')} that you already have.`,
  ];
  toasts.show({ text: sentences.filter(Boolean).join(' ') });
  if (missingFiles.length > 0) reportLostFiles('The archive lacks', missingFiles);
  if (unreadable.length > 0) {
    const text = `Could not read ${count(unreadable.length, 'chat')}: ${someOf(unreadable)}.`;
    toasts.show({ text, error: true, lasting: true });
  }
  await Promise.all([chats.refresh(), presets.refresh(), view.conversation?.loadEnd()]);
}

function reportLostFiles(lead: string, names: string[]): void {
  const text = `${lead} ${count(names.length, 'damaged or missing attachment')}: ${someOf(names)}.`;
  toasts.show({ text, error: true, lasting: true });
}

on('filesLeftOut', ({ names }) => reportLostFiles('The export leaves out', names));

async function stoppable<T>(text: string, command: Promise<T>): Promise<T | undefined> {
  const toast: Toast = { text, lasting: true, action: { label: 'Stop', run: () => call('stop_transfer') } };
  const off = on('transferBegan', () => toasts.show(toast));
  try {
    return await command;
  } catch (error) {
    if (!(error instanceof CommandError && error.code === 'cancelled')) throw error;
  } finally {
    off();
    toasts.dismiss(toast);
  }
}
