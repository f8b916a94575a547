import { expect, test } from 'vitest';
import { report, toasts } from './toasts.svelte';

test('thirty refusals make one toast, which keeps each reason once, and another kind of failure has its own', () => {
  const refusals = Array.from({ length: 30 }, (_, index) => ({
    code: ['attachment', 'file', 'model'][index % 3],
    message: `${index}.bin cannot be read.`,
  }));
  [...refusals, { code: 'diskFull', message: 'Full.' }, ...refusals].forEach(report);
  const [first, ...rest] = refusals.map(({ message }) => message);
  expect(toasts.shown.map(({ text, more }) => [text, more])).toEqual([
    [first, rest],
    ['Full.', []],
  ]);
});
