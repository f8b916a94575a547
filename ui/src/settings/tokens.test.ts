import { expect, test } from 'vitest';
import { parseTokens } from './tokens';

test.each([
  ['', null],
  [' 4096 ', 4096],
  ['128k', 131072],
  ['1.5 K', 1536],
  ['1M', 1048576],
  ['32,768', 32768],
  ['8.192', 8192],
  ['１２８ｋ', 131072],
])('“%s” is %s tokens', (typed, tokens) => expect(parseTokens(typed)).toBe(tokens));

test.each([
  'abc',
  '12x',
  '128kb',
  '-5',
  '1.5',
  '1,5k',
  '1e3',
  '0x10',
  'k',
  '0',
  '0.001',
  '99999999999',
  '17m',
])('“%s” is refused by name', (typed) => expect(() => parseTokens(typed)).toThrow(`“${typed}”`));
