// The message being composed in one chat.

import {
  type Attached,
  type Draft as Saved,
  type Thrown,
  type Usage,
  call,
  failureOf,
  isUnwritable,
} from '../api';
import { inTurn } from './inTurn';
import { model } from './model.svelte';

/** The most typing that a crash can lose. */
const SAVE_AFTER_MS = 300;

/** As one message, or as one for each file. */
export type Sending = 'send' | 'ask_each';

export class Draft {
  text = $state('');
  attachments = $state.raw<Attached[]>([]);
  /** Files that are still being read. */
  arriving = $state.raw<{ ticket: number; name: string }[]>([]);
  /** Why files were refused. */
  refusals = $state.raw<Thrown[]>([]);
  /** Why the message was not sent, until it or its circumstances change. */
  unsent = $state.raw<Thrown>();
  /** Why the text is not on disk, until it is. */
  unsaved = $state.raw<Thrown>();
  usage = $state.raw<Usage>();
  /** Enter was pressed, and the message goes as soon as the model and the files are ready. */
  queued = $state<Sending>();

  readonly empty = $derived(!this.text.trim() && this.attachments.length + this.arriving.length === 0);

  #inTurn = inTurn();
  #timer?: ReturnType<typeof setTimeout>;
  #measures = 0;

  constructor(
    readonly chat: number,
    saved: Saved,
  ) {
    this.text = saved.text;
    this.attachments = saved.attachments;
  }

  type(text: string): void {
    this.text = text;
    this.#timer ??= setTimeout(() => this.save(), SAVE_AFTER_MS);
  }

  /** Resolves once all that was typed is on disk, or is held by the app until the disk takes it. */
  async save(): Promise<void> {
    const typed = this.#timer !== undefined;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    await this.#inTurn(async () => {
      if (!typed && !this.unsaved) return;
      try {
        await call('save_draft', { chat: this.chat, text: this.text });
        this.unsaved = undefined;
        if (!typed && isUnwritable(this.unsent)) this.unsent = undefined;
      } catch (error) {
        if (!isUnwritable(error)) throw error;
        this.unsaved = failureOf(error);
      }
    });
  }

  async measure(): Promise<void> {
    const turn = ++this.#measures;
    // Without a count the meter is hidden, and sending says what is wrong.
    const usage = await call('measure', { chat: this.chat, text: this.text }).catch(() => undefined);
    if (turn === this.#measures) this.usage = usage;
  }

  expect(ticket: number, name: string): void {
    if (this.arriving.length === 0) this.refusals = [];
    this.arriving = [...this.arriving, { ticket, name }];
  }

  /** Stops reading a file. A message that was waiting for it is not sent without it. */
  async stopAttaching(ticket: number): Promise<void> {
    this.queued = undefined;
    await call('stop_attaching', { ticket });
  }

  async arrive(ticket: number, refusal?: Thrown): Promise<void> {
    if (refusal) this.queued = undefined;
    if (refusal && refusal.code !== 'cancelled') {
      this.refusals = [...this.refusals.filter(({ message }) => message !== refusal.message), refusal];
    }
    await this.#reload();
    this.arriving = this.arriving.filter((file) => file.ticket !== ticket);
  }

  async detach({ id }: Attached): Promise<void> {
    await this.#inTurn(() => call('detach', { attachment: id }));
    await this.#reload();
  }

  async setDetail({ id }: Attached, detail: number | null): Promise<void> {
    await this.#inTurn(() => call('set_detail', { attachment: id, detail }));
    await this.#reload();
  }

  async queue(how: Sending): Promise<void> {
    if (this.empty) return;
    this.queued = how;
    await model.ensureLoaded();
    if (!model.ready) this.queued = undefined;
  }

  /** If the message is refused, it stays. */
  async send(how: Sending): Promise<void> {
    this.queued = undefined;
    const text = this.text;
    await this.#inTurn(async () => {
      if (this.empty) return;
      const sent = this.attachments.map(({ id }) => id);
      try {
        await call(how, { chat: this.chat, text: text.trimEnd() });
        this.attachments = this.attachments.filter(({ id }) => !sent.includes(id));
        this.refusals = [];
        // The next message may have been begun already.
        if (this.text.startsWith(text)) this.type(this.text.slice(text.length));
      } catch (error) {
        this.unsent = failureOf(error);
      }
    });
  }

  #reload(): Promise<void> {
    return this.#inTurn(async () => {
      this.attachments = (await call('draft', { chat: this.chat })).attachments;
    });
  }
}
