// The list of chats, and what can be done to one.

import { type Chat, call, on } from '../api';
import { toasts } from '../components/toasts.svelte';
import { inTurn } from './inTurn';
import { view } from './view.svelte';

const CHATS_AT_A_TIME = 40;

class Chats {
  /** `undefined` until it has been read. */
  list = $state.raw<Chat[]>();
  renaming = $state.raw<{ chat: number; where: 'sidebar' | 'header' }>();

  #limit = CHATS_AT_A_TIME;
  #inTurn = inTurn();

  refresh(): Promise<void> {
    return this.#inTurn(async () => {
      const list = await call('chats', { limit: this.#limit });
      // A chat that has not changed stays the same object, so its row is left alone.
      const known = new Map(this.list?.map((chat) => [JSON.stringify(chat), chat]));
      this.list = list.map((chat) => known.get(JSON.stringify(chat)) ?? chat);
      this.list.forEach((chat) => this.#update(chat));
    });
  }

  async loadMore(): Promise<void> {
    if (this.list?.length !== this.#limit) return;
    this.#limit += CHATS_AT_A_TIME;
    await this.refresh();
  }

  /** Opens the chat above (-1) or below (1) the open one. */
  async step(by: number): Promise<void> {
    const index = () => this.list?.findIndex(({ id }) => id === view.conversation?.chat.id) ?? -1;
    if (!this.list?.[index() + by]) await this.loadMore();
    const next = this.list?.[index() + by];
    if (next) await view.open({ chat: next.id });
  }

  async rename({ id }: Chat, title: string): Promise<void> {
    this.#update(await call('rename_chat', { chat: id, title }));
    await this.refresh();
  }

  async togglePin({ id, pinned }: Chat): Promise<void> {
    this.#update(await call('pin_chat', { chat: id, pinned: !pinned }));
    await this.refresh();
  }

  async delete({ id: chat, title }: Chat): Promise<void> {
    const wasOpen = view.conversation?.chat.id === chat;
    if (wasOpen) await view.open('new');
    await call('delete_chat', { chat });
    const undo = async () => {
      await call('restore_chat', { chat });
      await Promise.all([this.refresh(), wasOpen && view.open({ chat })]);
    };
    toasts.show({
      text: `Deleted “${title}”`,
      action: { label: 'Undo', run: undo },
      onexpire: () => call('purge_chat', { chat }),
    });
    await this.refresh();
  }

  #update(chat: Chat): void {
    if (view.conversation?.chat.id === chat.id) view.conversation.chat = chat;
  }
}

export const chats = new Chats();

on('answersBegan', () => chats.refresh());
on('chatsChanged', () => chats.refresh());
