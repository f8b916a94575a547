import { expect, test } from 'vitest';
import { consequenceOf, pairs, placeOf, unmasked } from './words';

test('nothing in an argument or a command can hide', () => {
  expect(unmasked('a\u202Eb\u200B\r\n\té')).toBe('a\\u{202e}b\\u{200b}\\u{d}\n\té');
  expect(placeOf({ type: 'stdio', command: 'npx', args: ['-y', 'a b', ''], cwd: null })).toBe(
    'npx -y "a b" ""',
  );
});

test('only an address on this computer is said to be one', () => {
  const said = (url: string) => consequenceOf({ type: 'http', url });
  expect(said('http://127.0.0.1:3000/mcp')).toContain('on this computer');
  expect(said('https://localhost.example/mcp')).toContain(
    'leave your computer. Calls that you allow go to localhost.example',
  );
});

test('a value may hold its separator', () => {
  expect(pairs('A=b=c\n\n B = ', '=')).toEqual({ A: 'b=c', B: '' });
  expect(() => pairs('A: b\nsecret', ':')).toThrow('Line 2');
});
