// A table's cells as they are shown, typed and sorted.

import type { Cell, Column, Message, TableRow } from '../api';

export type Value = Cell['value'];

export const KINDS: Record<Column['kind'], string> = {
  text: 'Text',
  number: 'Number',
  date: 'Date',
  yesNo: 'Yes or no',
  choice: 'One of a list',
};

export function columnsOf({ form }: Message): Column[] {
  return form?.type === 'cells' ? form.columns : [];
}

export function cellsOf({ answer }: TableRow): Cell[] {
  return answer.parts.find((part) => part.type === 'cells')?.cells ?? [];
}

export function shown(value: Value | undefined): string {
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  return String(value ?? '');
}

/** `undefined` if the column cannot hold it. Nothing is guessed: "1,250" could be either of two numbers. */
export function parsed({ kind }: Column, typed: string): Value | undefined {
  const text = typed.trim();
  if (text === '') return null;
  if (kind === 'yesNo') return text === 'Yes';
  if (kind === 'number') return /^-?\d{1,15}(\.\d+)?$/.test(text) ? Number(text) : undefined;
  if (kind === 'date') return new Date(text).toJSON()?.slice(0, 10) === text ? text : undefined;
  return kind === 'choice' ? typed : text;
}

const collator = new Intl.Collator(undefined, { numeric: true });

/** Empty cells go last in both directions. */
export function compare(a: Value | undefined, b: Value | undefined, direction: number): number {
  const [isAEmpty, isBEmpty] = [shown(a) === '', shown(b) === ''];
  if (isAEmpty || isBEmpty) return Number(isAEmpty) - Number(isBEmpty);
  return (
    direction *
    (typeof a === 'number' && typeof b === 'number' ? a - b : collator.compare(shown(a), shown(b)))
  );
}

const SHORTFALLS = {
  length: 'Reached the token limit',
  stopped: 'Stopped',
  interrupted: 'Interrupted',
  failed: 'Failed',
  finished: 'No answer',
  edited: undefined,
};

/** Why a row that has ended lacks its answer. */
export function shortfallOf({ text, answer }: Message): string | undefined {
  if (!answer?.ending || (answer.ending === 'finished' && text.trim())) return undefined;
  return answer.error ?? SHORTFALLS[answer.ending];
}
