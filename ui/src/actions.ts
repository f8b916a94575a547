// What each item of the menu bar does.

import { tick } from 'svelte';
import { type Action, type Chat, attachSnip, call } from './api';
import { finding } from './chat/finder.svelte';
import { toasts } from './components/toasts.svelte';
import { chats } from './state/chats.svelte';
import type { Conversation } from './state/conversation.svelte';
import { presets } from './state/presets.svelte';
import { projects } from './state/projects.svelte';
import { session } from './state/session.svelte';
import { exportArchive, exportChat, importArchive } from './state/transfer';
import { view } from './state/view.svelte';
import { tableSetup } from './tables/setup.svelte';
import { textSizeActions } from './textSize';

const here = (act: (conversation: Conversation) => unknown) => () =>
  view.conversation && !document.querySelector('dialog') && act(view.conversation);

/** A chat that has no message yet cannot be renamed, pinned, exported or deleted. */
const onChat = (act: (chat: Chat) => unknown) => here(({ chat }) => chat.title !== null && act(chat));

const toggle = (dialog: typeof session.dialog) => () =>
  (session.dialog = session.dialog === dialog ? undefined : dialog);

function focusAndSelect(selector: string): void {
  const field = document.querySelector<HTMLInputElement>(selector);
  field?.focus();
  field?.select();
}

export const actions: Record<Action, () => unknown> = {
  newChat() {
    session.dialog = undefined;
    return view.open('new');
  },
  newTemporaryChat: here(() => chats.openTemporary()),
  newProject: here(() => projects.add()),
  attach: here(({ chat }) => call('pick_attachments', { chat: chat.id })),
  askFolder: here(({ chat }) => call('pick_folder', { chat: chat.id })),
  fillTable: here((conversation) => tableSetup.openForAFolder(conversation)),
  snip: here(attachSnip),
  exportChat: onChat(exportChat),
  exportArchive,
  importArchive,
  settings: toggle('settings'),
  models: toggle('models'),
  shortcuts: toggle('shortcuts'),
  search: here(async () => {
    session.sidebar = true;
    await tick();
    focusAndSelect('#search');
  }),
  find: here(async ({ page }) => {
    finding.isOpen = page.total > 0;
    await tick();
    focusAndSelect('#find');
  }),
  ...textSizeActions,
  toggleSidebar: () => (session.sidebar = !session.sidebar),
  previousChat: here(() => chats.step(-1)),
  nextChat: here(() => chats.step(1)),
  stop: () => view.conversation?.stop(),
  regenerate: here((it) => it.last && !it.answering && it.answerAgain('regenerate', it.last)),
  copyAnswer: here(async ({ last }) => {
    if (!last?.text) return;
    await navigator.clipboard.writeText(last.text);
    toasts.show({ text: 'Copied the last answer.' });
  }),
  toggleThinking: here(() => presets.toggleThinking()),
  renameChat: onChat(({ id }) => (chats.renaming = { chat: id, where: 'header' })),
  pinChat: onChat((chat) => chats.togglePin(chat)),
  deleteChat: onChat((chat) => chats.delete(chat)),
};
