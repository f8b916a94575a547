import { expect, test } from 'vitest';
import type { ReadFile } from '../api';
import { MOST_MATCHES, blocksOf, matchesOf, textOf } from './blocks';

function sheet(text: string): ReadFile {
  return { sections: [{ label: 'Sheet Costs', parts: [{ type: 'text', text }] }], notes: [] };
}

test('a long text is cut after its lines, and is copied whole', () => {
  const text = Array.from({ length: 3000 }, (_, row) => `| row ${row} | 4.50 |\n`).join('');
  const blocks = blocksOf(sheet(text));
  expect(blocks.length).toBeGreaterThan(10);
  expect(textOf(blocks)).toBe(`[Sheet Costs]\n${text}`);
  expect(matchesOf(blocks, 'ROW 2999 |')).toHaveLength(1);
  expect(matchesOf(blocks, '4.50')).toHaveLength(MOST_MATCHES);
});

test('what is searched for is text, whatever signs it has', () => {
  const blocks = blocksOf(sheet('4x50 (a+b) [1] a\\b 4.50'));
  expect(matchesOf(blocks, '4.50')).toEqual([{ block: 1, start: 19, end: 23 }]);
  for (const query of ['(a+b', '[1', 'a\\b']) expect(matchesOf(blocks, query)).toHaveLength(1);
  expect(matchesOf(blocks, ' ')).toEqual([]);
});
