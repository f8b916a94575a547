// A message that is being written: the next one of a chat, or the edit of an earlier one.

import {
  type Arriving,
  type Attached,
  type Thrown,
  type UnsentEdit,
  type UnsentFiles,
  type Usage,
  type Way,
  call,
  failureOf,
  isUnwritable,
} from '../api';

/** The most typing that a crash can lose. */
const SAVE_AFTER_MS = 300;

/** As one message, or as one for each file. */
export type Sending = 'send' | 'ask_each';

type Submit = (message: { chat: number; text: string; each: boolean }) => Promise<unknown>;

/** What all that is unsent in one chat shares, so that the app gets its changes in order. */
export interface Keeper {
  readonly chat: number;
  inTurn<T>(task: () => Promise<T>): Promise<T>;
  /** The same, and then reads what is unsent again. */
  change<T>(task: () => Promise<T>): Promise<T>;
}

export class Draft {
  readonly chat: number;
  text = $state('');
  attachments = $state.raw<Attached[]>([]);
  /** Files that are still being read. */
  arriving = $state.raw<Arriving[]>([]);
  /** Why files were refused. */
  refusals = $state.raw<Thrown[]>([]);
  /** Why the message was not sent, until it or its circumstances change. */
  unsent = $state.raw<Thrown>();
  /** Why the text is not on disk, until it is. */
  unsaved = $state.raw<Thrown>();
  usage = $state.raw<Usage>();

  readonly empty = $derived(!this.text.trim() && this.attachments.length + this.arriving.length === 0);

  #keeper: Keeper;
  #timer?: ReturnType<typeof setTimeout>;
  #measures = 0;
  /** How many characters have left the start of the text by being sent. */
  #sentLength = 0;

  constructor(keeper: Keeper, text: string) {
    this.#keeper = keeper;
    this.chat = keeper.chat;
    this.text = text;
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
    await this.#keeper.inTurn(async () => {
      if (!typed && !this.unsaved) return;
      try {
        await this.write();
        this.unsaved = undefined;
        if (!typed && isUnwritable(this.unsent)) this.unsent = undefined;
      } catch (error) {
        if (!isUnwritable(error)) throw error;
        this.unsaved = failureOf(error);
      }
    });
  }

  protected async write(): Promise<void> {
    await call('save_draft', { chat: this.chat, text: this.text });
  }

  /** Takes the files as the app has them. Those that have not changed set off no count. */
  show({ attachments, arriving }: UnsentFiles): void {
    if (JSON.stringify(attachments) !== JSON.stringify(this.attachments)) this.attachments = attachments;
    this.arriving = arriving;
  }

  async measure(): Promise<void> {
    const turn = ++this.#measures;
    // Without a count the meter is hidden, and sending says what is wrong.
    const usage = await call('measure', { chat: this.chat, text: this.text }).catch(() => undefined);
    if (turn === this.#measures) this.usage = usage;
  }

  async stopAttaching(ticket: number): Promise<void> {
    await call('stop_attaching', { ticket });
  }

  refuse(refusal: Thrown): void {
    this.refusals = [...this.refusals.filter(({ message }) => message !== refusal.message), refusal];
  }

  async detach({ id }: Attached): Promise<void> {
    await this.#keeper.change(() => call('detach', { attachment: id }));
  }

  async setDetail({ id }: Attached, detail: number | null): Promise<void> {
    await this.#keeper.change(() => call('set_detail', { attachment: id, detail }));
  }

  async setWay({ id }: Attached, way: Way): Promise<void> {
    await this.#keeper.change(() => call('set_way', { attachment: id, way }));
  }

  async attachAgain({ id }: Attached): Promise<void> {
    await this.#keeper.change(() => call('attach_again', { chat: this.chat, attachment: id }));
  }

  /** A text that cannot be attached is typed. */
  async attachText(text: string): Promise<void> {
    await this.#keeper.change(() =>
      call('attach_text', { chat: this.chat, text }).catch(() => this.#append(text)),
    );
  }

  /** Undoes `attachText`. The file goes only once its text is on disk. */
  async detachAsText(attached: Attached): Promise<void> {
    this.#append(await call('pasted_text', { chat: this.chat, attachment: attached.id }));
    await this.save();
    await this.detach(attached);
  }

  /** Sends the message, or queues it if it must wait. If it is refused, it stays. */
  async send(how: Sending, submit: Submit = (message) => call('submit', message)): Promise<void> {
    const [typed, sentBefore] = [this.text, this.#sentLength];
    await this.#keeper.change(async () => {
      // An earlier Enter may have taken its start since.
      const text = typed.slice(this.#sentLength - sentBefore);
      if (!text.trim() && this.attachments.length + this.arriving.length === 0) return;
      try {
        await submit({ chat: this.chat, text: text.trimEnd(), each: how === 'ask_each' });
        this.#sentLength += text.length;
        this.refusals = [];
        // The next message may have been begun already.
        this.type(this.text.startsWith(text) ? this.text.slice(text.length) : this.text);
      } catch (error) {
        this.unsent = failureOf(error);
      }
    });
  }

  #append(text: string): void {
    this.type(joined(this.text, text));
  }
}

export class Edit extends Draft {
  readonly message: number;
  /** Whether its editor is showing. */
  open = $state(false);

  constructor(keeper: Keeper, { message, text }: UnsentEdit) {
    super(keeper, text);
    this.message = message;
  }

  protected override async write(): Promise<void> {
    await call('save_edit', { message: this.message, text: this.text });
  }
}

/** As paragraphs. */
export function joined(...texts: string[]): string {
  return texts.filter(Boolean).join('\n\n');
}
