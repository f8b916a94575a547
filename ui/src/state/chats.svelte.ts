// The lists of chats, and what can be done to one or several.

import { SvelteMap } from 'svelte/reactivity';
import { type Chat, type Project, call, on } from '../api';
import { toasts } from '../components/toasts.svelte';
import { count } from '../words';
import { inTurn } from './inTurn';
import { presets } from './presets.svelte';
import { view } from './view.svelte';

const CHATS_AT_A_TIME = 40;

/** The first chats of a project, or with `null` of those in none. */
class Listing {
  /** `undefined` until they have been read. */
  chats = $state.raw<Chat[]>();
  limit = CHATS_AT_A_TIME;
  mayHaveMore = $state(false);

  constructor(readonly project: number | null) {}

  async read(): Promise<void> {
    const { project, limit } = this;
    const chats = await call('chats_in', { project, limit });
    // A chat that has not changed stays the same object, so its row is left alone.
    const known = new Map(this.chats?.map((chat) => [JSON.stringify(chat), chat]));
    this.chats = chats.map((chat) => known.get(JSON.stringify(chat)) ?? chat);
    this.mayHaveMore = chats.length === limit;
  }
}

class Chats {
  temporary = $state.raw<Chat[]>([]);
  projects = $state.raw<Project[]>([]);
  /** The projects whose chats are shown, by id. */
  readonly unfolded = new SvelteMap<number, Listing>();
  renaming = $state.raw<{ chat: number; where: 'sidebar' | 'header' }>();

  #loose = new Listing(null);
  #inTurn = inTurn();

  /** Those in no project. */
  readonly list = $derived(this.#loose.chats);
  /** As the sidebar has them, from the top. */
  readonly shown = $derived([
    ...this.temporary,
    ...this.projects.flatMap(({ id }) => this.unfolded.get(id)?.chats ?? []),
    ...(this.list ?? []),
  ]);

  refresh(): Promise<void> {
    return this.#inTurn(async () => {
      const read = Promise.all([this.#loose, ...this.unfolded.values()].map((listing) => listing.read()));
      [this.temporary, this.projects] = await Promise.all([call('temporary_chats'), call('projects'), read]);
      this.shown.forEach((chat) => this.#update(chat));
    });
  }

  async loadMore(listing = this.#loose): Promise<void> {
    if (!listing.mayHaveMore) return;
    listing.mayHaveMore = false;
    listing.limit += CHATS_AT_A_TIME;
    await this.refresh();
  }

  async unfold(project: number): Promise<void> {
    if (this.unfolded.has(project)) return;
    this.unfolded.set(project, new Listing(project));
    await this.refresh();
  }

  /** Opens the chat above (-1) or below (1) the open one. */
  async step(by: number): Promise<void> {
    const index = () => this.shown.findIndex(({ id }) => id === view.conversation?.chat.id);
    if (!this.shown[index() + by]) await this.loadMore();
    const next = this.shown[index() + by];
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

  async move(moved: Chat[], project: number | null): Promise<void> {
    await call('move_chats', { ids: moved.map(({ id }) => id), project });
    await Promise.all([this.refresh(), presets.refresh(), project !== null && this.unfold(project)]);
  }

  async delete(...doomed: Chat[]): Promise<void> {
    const open = doomed.find(({ id }) => id === view.conversation?.chat.id);
    if (open) await view.open('new');
    const deleted: Chat[] = [];
    const forEachDeleted = async (command: 'restore_chat' | 'purge_chat') => {
      for (const { id } of deleted) await call(command, { chat: id });
    };
    const undo = async () => {
      await forEachDeleted('restore_chat');
      await Promise.all([this.refresh(), open && view.open({ chat: open.id })]);
    };
    try {
      for (const chat of doomed) {
        await call('delete_chat', { chat: chat.id });
        deleted.push(chat);
      }
    } finally {
      const what = deleted.length === 1 ? `“${deleted[0]?.title}”` : count(deleted.length, 'chat');
      const onexpire = () => forEachDeleted('purge_chat');
      if (deleted.length > 0)
        toasts.show({ text: `Deleted ${what}`, action: { label: 'Undo', run: undo }, onexpire });
      await this.refresh();
    }
  }

  async openTemporary(): Promise<void> {
    await view.open({ chat: await call('new_temporary_chat') });
  }

  /** Saves a temporary chat after all. */
  async keep({ id }: Chat): Promise<void> {
    const isOpen = view.conversation?.chat.id === id;
    if (isOpen) await view.conversation?.save();
    const chat = await call('keep_chat', { chat: id });
    await Promise.all([this.refresh(), isOpen && view.open({ chat })]);
  }

  #update(chat: Chat): void {
    if (view.conversation?.chat.id === chat.id) view.conversation.chat = chat;
  }
}

export const chats = new Chats();

on('answersBegan', ({ chat }) => {
  // Its first message gives a chat its title, which the header learns from the list.
  const project = chat === view.conversation?.chat.id && presets.setup?.project;
  if (project) void chats.unfold(project.id);
  void chats.refresh();
});
on('chatsChanged', () => chats.refresh());
