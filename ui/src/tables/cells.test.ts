import { expect, test } from 'vitest';
import type { Column } from '../api';
import { compare, parsed } from './cells';

const column = (kind: Column['kind']) => ({ name: 'a', kind, choices: [] });

test('what is typed is taken exactly, or not at all', () => {
  const typed = (kind: Column['kind'], texts: string[]) => texts.map((text) => parsed(column(kind), text));
  expect(typed('number', ['-12.5', ' ', '1,250', '1e3'])).toEqual([-12.5, null, undefined, undefined]);
  expect(typed('date', ['2026-03-31', '2026-02-30', '3/4/2026'])).toEqual([
    '2026-03-31',
    undefined,
    undefined,
  ]);
  expect(typed('yesNo', ['Yes', 'No', ''])).toEqual([true, false, null]);
});

test('numbers sort as numbers, and empty cells last', () => {
  const sorted = (direction: number) => [2, null, -10, 0.5].sort((a, b) => compare(a, b, direction));
  expect([sorted(1), sorted(-1)]).toEqual([
    [-10, 0.5, 2, null],
    [2, 0.5, -10, null],
  ]);
});
