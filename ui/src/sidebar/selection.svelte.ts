// The chats that are selected in the sidebar, and where the focus goes when rows leave it.

import { tick } from 'svelte';
import type { Chat } from '../api';
import { focusComposer } from '../composer/focus';
import { chats } from '../state/chats.svelte';

class Selection {
  #ids = $state.raw<number[]>([]);
  /** Where a range begins. */
  #anchor?: number;

  /** A temporary chat can be neither moved nor archived. */
  readonly chats = $derived(chats.shown.filter(({ id, temporary }) => !temporary && this.#ids.includes(id)));

  has(chat: Chat): boolean {
    return this.chats.includes(chat);
  }

  /** What a command on this chat is meant for. */
  around(chat: Chat): Chat[] {
    return this.has(chat) ? this.chats : [chat];
  }

  toggle({ id }: Chat): void {
    this.#ids = this.#ids.includes(id) ? this.#ids.filter((other) => other !== id) : [...this.#ids, id];
    this.#anchor = id;
  }

  /** Selects the rows up to `to`. The range begins at `from` unless one has been begun. */
  extend(from: number | undefined, to: number): void {
    const ids = chats.shown.map(({ id }) => id);
    if (this.chats.length === 0) this.#anchor = from;
    const ends = [this.#anchor ?? to, to].map((id) => ids.indexOf(id)).filter((index) => index >= 0);
    this.#ids = ids.slice(Math.min(...ends), Math.max(...ends) + 1);
  }

  selectAll(): void {
    this.#ids = chats.shown.map(({ id }) => id);
  }

  clear(): void {
    this.#ids = [];
  }

  /** Does something that ends the selection or takes rows away, and leaves the focus on the nearest that stays. */
  async act(affected: Chat[], action: () => unknown): Promise<void> {
    const first = chats.shown.findIndex(({ id }) => id === affected[0]?.id);
    const nearestFirst = [...chats.shown.slice(first), ...chats.shown.slice(0, first).reverse()];
    const isInSidebar = document.activeElement?.closest('nav');
    await action();
    this.clear();
    await tick();
    if (!isInSidebar || document.querySelector('dialog')) return;
    const stays = nearestFirst.find(rowOf);
    if (stays) rowOf(stays)?.focus();
    else focusComposer();
  }

  delete(doomed: Chat[]): Promise<void> {
    return this.act(doomed, () => chats.delete(...doomed));
  }
}

const rowOf = ({ id }: Chat) => document.querySelector<HTMLElement>(`nav [data-chat="${id}"]`);

export const selection = new Selection();
