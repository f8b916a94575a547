// All that has been written in one chat and not sent. The app owns it, and this is the page's copy.

import { type EditorChange, type Queued, type Unsent as Saved, call } from '../api';
import { Draft, Edit, type Keeper, joined } from './draft.svelte';
import { inTurn } from './inTurn';

export class Unsent implements Keeper {
  readonly chat: number;
  readonly draft: Draft;
  queue = $state.raw<Queued[]>([]);
  edits = $state.raw<Edit[]>([]);

  /** Whether a queued message will go by itself. */
  readonly waiting = $derived(this.queue.some(({ held }) => held === null));
  readonly openEdit = $derived(this.edits.find(({ open }) => open));
  readonly inTurn = inTurn();

  /** The message whose editor was opened just now, and so takes the focus. */
  justOpened?: number;

  #refresh?: Promise<void>;
  #attachingTo: number | null = null;

  constructor(chat: number, text: string, saved: Saved) {
    this.chat = chat;
    this.draft = new Draft(this, text);
    this.#show(saved);
  }

  change<T>(task: () => Promise<T>): Promise<T> {
    return this.inTurn(async () => {
      const result = await task();
      this.#show(await call('unsent', { chat: this.chat }));
      return result;
    });
  }

  /** Many events that come together cost one reading. */
  refresh(): Promise<void> {
    return (this.#refresh ??= this.change(async () => (this.#refresh = undefined)));
  }

  async save(): Promise<void> {
    await Promise.all([this.draft, ...this.edits].map((it) => it.save()));
  }

  /** Files that are dropped, pasted or picked go to the edit of this message, or with `null` to the draft. */
  attachTo(edited: number | null): void {
    if (edited === this.#attachingTo) return;
    this.#attachingTo = edited;
    void this.inTurn(() => call('attach_to', { chat: this.chat, edited }));
  }

  stopAttachingTo(edited: number): void {
    if (edited === this.#attachingTo) this.attachTo(null);
  }

  async changeEditor(message: number, change: EditorChange): Promise<void> {
    if (change === 'open' || change === 'restore') this.justOpened = message;
    await this.save();
    await this.change(() => call('change_editor', { message, change }));
  }

  async sendQueued({ id }: Queued): Promise<void> {
    await this.change(() => call('send_queued', { chat: this.chat, queued: id }));
  }

  /** Puts a queued message back into the draft, unless it has just gone. */
  async takeBack({ id }: Queued): Promise<void> {
    await this.change(async () => {
      const text = await call('take_back', { chat: this.chat, queued: id });
      if (text) this.draft.type(joined(text, this.draft.text));
    });
  }

  #show({ draft, queue, edits }: Saved): void {
    this.draft.show(draft);
    this.queue = queue;
    this.edits = edits.map((saved) => {
      // The page's text is the newer.
      const edit = this.edits.find(({ message }) => message === saved.message) ?? new Edit(this, saved);
      edit.open = saved.open;
      edit.show(saved.files);
      return edit;
    });
  }
}
