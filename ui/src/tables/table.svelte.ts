// One table of "Ask each", as the page holds it.

import { type Message, type TableRow, call, on } from '../api';
import { liveAnswers } from '../state/answers.svelte';
import { inTurn } from '../state/inTurn';
import { cellsOf, compare } from './cells';

/** The column of the files' names. */
export const FILE = -1;
/** With more rows to read, one reading of all is quicker. */
const MOST_ROWS_APART = 16;

export interface Spot {
  /** The row's question. */
  row: number;
  column: number;
}

export class Table {
  #unsorted = $state.raw<TableRow[]>([]);
  versions = $state.raw<number[]>([]);
  order = $state.raw<{ column: number; direction: number }>();
  /** By `performance.now()`. */
  endsAt = $state<number>();

  readonly rows = $derived.by(() => {
    if (!this.order) return this.#unsorted;
    const { column, direction } = this.order;
    const keyOf = (row: TableRow) => {
      if (column === FILE) return row.name;
      return cellsOf(row).length > 0 ? cellsOf(row)[column]?.value : row.answer.text;
    };
    return this.#unsorted.toSorted((a, b) => compare(keyOf(a), keyOf(b), direction));
  });
  readonly done = $derived(
    this.#unsorted.filter(({ answer }) => ['finished', 'edited'].includes(answer.answer?.ending ?? ''))
      .length,
  );
  readonly isRunning = $derived(this.#unsorted.some(({ answer }) => liveAnswers.has(answer.id)));
  readonly unsure = $derived(
    this.rows.flatMap((row) =>
      cellsOf(row).flatMap(({ unsure }, column): Spot[] => (unsure ? [{ row: row.question, column }] : [])),
    ),
  );

  #inTurn = inTurn();
  #ended: number[] = [];

  /** `question` gives that of the row which the chat is on. */
  constructor(private readonly question: () => Message) {}

  /** Keeps it current until the returned function is called. */
  follow(): () => void {
    const isOwn = (chat: number) => chat === this.question().chat;
    const stops = [
      on('answersBegan', ({ chat }) => isOwn(chat) && ((this.endsAt = undefined), this.read())),
      on('answerEnded', ({ message }) => isOwn(message.chat) && this.#takeEnded(message.id)),
      on(
        'tableTimeLeft',
        ({ chat, seconds }) => isOwn(chat) && (this.endsAt = performance.now() + 1000 * seconds),
      ),
    ];
    return () => stops.forEach((stop) => stop());
  }

  read(): Promise<void> {
    return this.#inTurn(() => this.#readAll());
  }

  readRow(question: number): Promise<void> {
    return this.#inTurn(() => this.#readRow(question));
  }

  rowOf(question: number): TableRow | undefined {
    return this.#unsorted.find((row) => row.question === question);
  }

  /** Up, down, and then as the files came. */
  sortBy(column: number): void {
    const direction = this.order?.column === column ? this.order.direction : 0;
    this.order = direction < 0 ? undefined : { column, direction: direction > 0 ? -1 : 1 };
  }

  /** The unsure cell after (1) or before (-1) a spot, round the end. */
  unsureFrom(spot: Spot | undefined, by: number): Spot | undefined {
    const places = Object.fromEntries(this.rows.map(({ question }, place) => [question, place]));
    const distance = (to: Spot, from: Spot) =>
      (places[to.row] ?? 0) - (places[from.row] ?? 0) || to.column - from.column;
    const inOrder = by > 0 ? this.unsure : this.unsure.toReversed();
    return inOrder.find((other) => !spot || by * distance(other, spot) > 0) ?? inOrder[0];
  }

  #takeEnded(answer: number): void {
    if (this.#ended.push(answer) > 1) return;
    void this.#inTurn(async () => {
      const ended = this.#ended.splice(0);
      if (ended.length > MOST_ROWS_APART) return this.#readAll();
      for (const row of this.#unsorted.filter((row) => ended.includes(row.answer.id)))
        await this.#readRow(row.question);
    });
  }

  async #readAll(): Promise<void> {
    ({ rows: this.#unsorted, versions: this.versions } = await call('table', {
      question: this.question().id,
    }));
  }

  async #readRow(question: number): Promise<void> {
    const row = await call('table_row', { question });
    this.#unsorted = this.#unsorted.map((old) => (old.question === question ? row : old));
  }
}
