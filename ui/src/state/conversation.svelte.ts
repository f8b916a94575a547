// One open chat. Only the messages near those on screen are held.

import {
  type Bookmark,
  type Chat,
  type Matches,
  type Message,
  type OpenChat,
  type Page,
  type Unsent as Saved,
  call,
} from '../api';
import { isAnswering } from './answers.svelte';
import type { Draft, Sending } from './draft.svelte';
import { inTurn } from './inTurn';
import { model } from './model.svelte';
import { Unsent } from './unsent.svelte';

const MESSAGES_AT_A_TIME = 12;

/** A message that a search has led to. */
export interface Found {
  message: number;
  words: string[];
}

export class Conversation {
  chat = $state.raw() as Chat;
  page = $state.raw() as Page;
  /** The last message of the branch that is being looked at, if that is not the chat's own. */
  detour = $state<number | null>(null);
  /** Where the reader is, unless at the end. */
  bookmark = $state.raw<Bookmark | null>(null);
  readonly unsent: Unsent;
  readonly draft: Draft;

  readonly end = $derived(this.page.start + this.page.messages.length);
  readonly atEnd = $derived(this.end === this.page.total);
  readonly last = $derived(this.atEnd ? this.page.messages.at(-1) : undefined);
  readonly answering = $derived(isAnswering(this.chat.id));

  #inTurn = inTurn();
  #keptBookmark?: Bookmark | null;

  constructor(
    { chat, page, draft, bookmark, detour }: OpenChat,
    unsent: Saved,
    readonly found?: Found,
  ) {
    this.chat = chat;
    this.page = page;
    this.detour = detour;
    this.bookmark = bookmark;
    this.unsent = new Unsent(chat.id, draft.text, unsent);
    this.draft = this.unsent.draft;
  }

  /** Resolves once the app has all that was typed, and the reader's place. */
  async save(): Promise<void> {
    await this.unsent.save();
    await this.keepPlace();
  }

  keepPlace(): Promise<void> {
    return this.unsent.inTurn(async () => {
      if (this.bookmark === this.#keptBookmark) return;
      this.#keptBookmark = this.bookmark;
      await call('keep_place', { chat: this.chat.id, bookmark: this.bookmark });
    });
  }

  loadEarlier(): Promise<void> {
    return this.#inTurn(async () => {
      const earlier = await this.#read(this.page.start - MESSAGES_AT_A_TIME, this.page.start);
      this.page = { ...earlier, messages: [...earlier.messages, ...this.page.messages] };
    });
  }

  loadLater(): Promise<void> {
    return this.#inTurn(async () => {
      const { messages, total } = await this.#read(this.end, this.end + MESSAGES_AT_A_TIME);
      this.page = { start: this.page.start, total, messages: [...this.page.messages, ...messages] };
    });
  }

  /** Holds the messages around this place on the branch, and no others. */
  loadAround(place: number): Promise<void> {
    return this.#inTurn(async () => {
      this.page = await this.#read(place - MESSAGES_AT_A_TIME / 2, place + MESSAGES_AT_A_TIME / 2);
    });
  }

  /** In the whole branch, also in the messages that are not held. */
  find(query: string): Promise<Matches[]> {
    return call('find_in_chat', { chat: this.chat.id, leaf: this.detour, query });
  }

  /** Shows the end of the branch, after it has grown or from far above. */
  loadEnd(): Promise<void> {
    return this.#inTurn(async () => {
      const { total } = await this.#read(0, 0);
      const { start } = this.page;
      const isNear = start < total && total - start <= 5 * MESSAGES_AT_A_TIME;
      this.page = await this.#read(isNear ? start : total - MESSAGES_AT_A_TIME, total);
    });
  }

  /** Shows an answer that has begun, which is on the chat's own branch. */
  async begin(): Promise<void> {
    this.detour = null;
    await Promise.all([this.loadEnd(), this.unsent.refresh()]);
  }

  /** Takes the finished form of an answer. */
  complete(message: Message): void {
    const replace = () => {
      const messages = this.page.messages.map((old) => (old.id === message.id ? message : old));
      this.page = { ...this.page, messages };
    };
    replace();
    // A page that is on its way may have been read before the end.
    void this.#inTurn(async () => replace());
  }

  /** Makes the branch that is being looked at the chat's own. */
  async stayHere(): Promise<void> {
    if (this.detour === null) return;
    await call('show_version', { message: this.detour });
    this.detour = null;
  }

  async showVersion(message: number): Promise<void> {
    await this.stayHere();
    await call('show_version', { message });
    await this.#reload();
  }

  /** The message follows the branch that is on screen. */
  async send(how: Sending): Promise<void> {
    if (this.draft.empty) return;
    if (this.detour !== null) await this.stayHere();
    await this.draft.send(how);
  }

  async edit({ id, answer }: Message, text: string): Promise<void> {
    await this.unsent.save();
    if (!answer) await model.ensureLoaded();
    await call('edit', { message: id, text });
    this.detour = null;
    await this.#reload();
    await this.unsent.refresh();
  }

  async answerAgain(how: 'regenerate' | 'resume', { id }: Message): Promise<void> {
    await model.ensureLoaded();
    await this.stayHere();
    await call(how, { message: id });
  }

  async stop(): Promise<void> {
    await call('stop', { chat: this.chat.id });
  }

  #reload(): Promise<void> {
    return this.#inTurn(async () => {
      this.page = await this.#read(this.page.start, this.end + MESSAGES_AT_A_TIME);
    });
  }

  #read(start: number, end: number): Promise<Page> {
    const range = { start: Math.max(0, start), end };
    if (this.detour !== null) return call('messages_to', { leaf: this.detour, ...range });
    return call('messages', { chat: this.chat.id, ...range });
  }
}
