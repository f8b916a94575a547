import { expect, test } from 'vitest';
import { Finder } from './finder.svelte';
import { rangesOf } from './ranges';

/** The text with each match in brackets. */
function marked(html: string, spellings: string[], whole: boolean): string {
  const root = Object.assign(document.createElement('div'), { innerHTML: html });
  for (const range of rangesOf(root, spellings, { whole }).reverse()) {
    (range.endContainer as Text).insertData(range.endOffset, ']');
    (range.startContainer as Text).insertData(range.startOffset, '[');
  }
  return root.textContent ?? '';
}

test.each([
  ['scatter a cat, cats', ['cat'], 'scatter a [cat], cats'],
  ['<code><span>con</span>cat <span>c</span><span>at</span>()</code>', ['cat'], 'concat [cat]()'],
  ['<p>con</p><p>cat</p>cat<br>s', ['cat'], 'con[cat][cat]s'],
  ['Αθήνας Αθήνα', ['Αθήνα'], 'Αθήνας [Αθήνα]'],
  ['我想去北京旅行 iPhoneを', ['北京', 'iPhone'], '我想去[北京]旅行 [iPhone]を'],
  ['<div class="tools">cat</div><button>cat</button>', ['cat', ''], 'catcat'],
])('a search marks whole words in %s', (html, words, expected) => {
  expect(marked(html, words, true)).toBe(expected);
});

test.each([
  ['a <strong>main</strong><br>road', ['a **main**\nroad'], '[a mainroad]'],
  ['Straße STRASSE', ['traß', 'TRASS'], 'S[traß]e S[TRASS]E'],
  ['2*3 (a.b) axb', ['2*3', '(a.b)'], '[2*3] [(a.b)] axb'],
  ['a * b', ['*'], 'a [*] b'],
])('finding marks any run in %s', (html, spellings, expected) => {
  expect(marked(html, spellings, false)).toBe(expected);
});

test('finding starts where the reader is, goes round the ends, and keeps its match among new ones', () => {
  const at = (...places: number[]) => places.map((place) => ({ place, count: 2, spellings: [] }));
  const finder = new Finder();
  const state = () => `${finder.number}/${finder.total} in ${finder.current?.place}`;
  finder.update(at(3, 900), { place: 10, index: 0 });
  expect(state()).toBe('3/4 in 900');
  const steps = [1, 1, -1].map((by) => (finder.step(by), state()));
  expect(steps).toEqual(['4/4 in 900', '1/4 in 3', '4/4 in 900']);
  finder.update(at(1, 3, 900, 901), { place: 900, index: 1 });
  expect(state()).toBe('6/8 in 900');
  finder.update(at(3), { place: 900, index: 1 });
  expect(state()).toBe('2/2 in 3');
  finder.update([], { place: 0, index: 0 });
  finder.step(1);
  expect(state()).toBe('0/0 in undefined');
});
