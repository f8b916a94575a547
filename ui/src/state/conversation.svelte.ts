// One open chat. Only the messages near those on screen are held.

import { type Chat, type Message, type OpenChat, type Page, call } from '../api';
import { isAnswering } from './answers.svelte';
import { Draft } from './draft.svelte';
import { inTurn } from './inTurn';
import { model } from './model.svelte';

const MESSAGES_AT_A_TIME = 12;

/** A message that a search has led to. */
export interface Found {
  message: number;
  words: string[];
}

export class Conversation {
  chat = $state.raw() as Chat;
  page = $state.raw() as Page;
  /** The message whose words are being changed. */
  editing = $state<number>();
  readonly draft: Draft;

  readonly end = $derived(this.page.start + this.page.messages.length);
  readonly atEnd = $derived(this.end === this.page.total);
  readonly last = $derived(this.atEnd ? this.page.messages.at(-1) : undefined);
  readonly answering = $derived(isAnswering(this.chat.id));

  #inTurn = inTurn();

  constructor(
    { chat, page, draft }: OpenChat,
    readonly found?: Found,
  ) {
    this.chat = chat;
    this.page = page;
    this.draft = new Draft(chat.id, draft);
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

  /** Shows the end of the branch, after it has grown or from far above. */
  loadEnd(): Promise<void> {
    return this.#inTurn(async () => {
      const { total } = await this.#read(0, 0);
      const { start } = this.page;
      const isNear = start < total && total - start <= 5 * MESSAGES_AT_A_TIME;
      this.page = await this.#read(isNear ? start : total - MESSAGES_AT_A_TIME, total);
    });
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

  async showVersion(message: number): Promise<void> {
    await call('show_version', { message });
    await this.#reload();
  }

  async edit({ id, answer }: Message, text: string): Promise<void> {
    if (!answer) await model.ensureLoaded();
    await call('edit', { message: id, text });
    this.editing = undefined;
    await this.#reload();
  }

  async answerAgain(how: 'regenerate' | 'resume', { id }: Message): Promise<void> {
    await model.ensureLoaded();
    await call(how, { message: id });
  }

  async stop(): Promise<void> {
    this.draft.queued = undefined;
    await call('stop', { chat: this.chat.id });
  }

  #reload(): Promise<void> {
    return this.#inTurn(async () => {
      this.page = await this.#read(this.page.start, this.end + MESSAGES_AT_A_TIME);
    });
  }

  #read(start: number, end: number): Promise<Page> {
    return call('messages', { chat: this.chat.id, start: Math.max(0, start), end });
  }
}
