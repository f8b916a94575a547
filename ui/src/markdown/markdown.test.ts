import { flushSync, mount } from 'svelte';
import { SvelteMap } from 'svelte/reactivity';
import { expect, test } from 'vitest';
import { BlockReader } from './blocks';
import Markdown from './Markdown.svelte';

function draw(first: string) {
  const target = document.createElement('div');
  const state = new SvelteMap([['text', first]]);
  mount(Markdown, {
    target,
    props: {
      get text() {
        return state.get('text') ?? '';
      },
    },
  });
  flushSync();
  return { target, update: (text: string) => flushSync(() => state.set('text', text)) };
}

const PIECES = [
  '# Title',
  'Words with **weight**,\r\n`code` and $x^2$.',
  'Underlined\n===',
  '1. one\n\n2. two\n   - nested\n\n   more\n\n10. ten',
  '- [x] done\n- [ ] not',
  '```js\nlet a;\n\n\nlet b;\n```',
  '| a | b |\n| - | -: |\n| 1 | 2 |',
  '$$\na\n\nb\n\nc\n$$',
  '> quoted\nlazily',
  '    indented\n\n    code',
  '---',
  'A [reference][r].',
  '[r]: https://localhost/',
  '<div>\n\n\ttabbed',
  'So $$\nab cd\n- e\n# f\n+ g\n\\pi $$ holds.',
  'So $$\nab cd\n- e\n+ g\n* h\n\\pi $$ holds.',
  'Then:\n\\[\na\n=\n- b\n\\]',
  '$$',
  'Price: $$',
  'A sentence of several words.',
];

test('a text read as it streams gives the blocks of the text read whole', () => {
  let seed = 1;
  const random = (below: number) => (seed = (seed * 48271) % 0x7fffffff) % below;
  for (let round = 0; round < 400; round++) {
    const text = Array.from(
      { length: 6 },
      () => PIECES[random(PIECES.length)] + '\n'.repeat(1 + random(3)),
    ).join('');
    const reader = new BlockReader();
    for (let end = 0; end < text.length; end += 1 + random(6)) reader.read(text.slice(0, end));
    expect([...reader.read(text)], JSON.stringify(text)).toEqual([...new BlockReader().read(text)]);
  }
});

test('only the unfinished block is redrawn', () => {
  const start = '# One\n\n```\ncode\n```\n\n- a\n- b\n\nLast';
  const { target, update } = draw(start);
  const observer = new MutationObserver(() => {});
  observer.observe(target, { subtree: true, childList: true, characterData: true, attributes: true });
  update(`${start} words`);
  const changed = observer.takeRecords().map((record) => record.target.parentElement?.outerHTML);
  expect(changed).toHaveLength(1);
  expect(changed[0]).toMatch(/^<p .*Last words/);
});

test.each([
  '<script>alert(1)</script>',
  '<img src="http://localhost/x" onerror="alert(1)">',
  'a <b>b</b> <!-- c -->',
  '![alt](http://localhost/x.png)',
  '[click](javascript:alert(1))',
  '[click](file:///etc/hostname)',
  'It costs $5, or $10 for two.',
])('%s stays text', (text) => {
  const { target } = draw(text);
  expect([...target.querySelectorAll('.markdown *')].map(({ tagName }) => tagName)).toEqual(['P']);
  expect(target.textContent).toBe(text);
});

test('entities are decoded in prose and kept in code', () => {
  expect(draw('a &lt;b&gt; &amp; &nope; `&amp;` \\*').target.textContent).toBe('a <b> & &nope; &amp; *');
});

test('maths is found in all four notations', () => {
  const { target } = draw('$a_1$ and \\(b_2\\), or\n$$c$$\n\n\\[\nd\n\\]');
  const formulas = [...target.querySelectorAll('.formula')].map((it) => [
    it.textContent,
    it.matches('.apart'),
  ]);
  expect(formulas).toEqual([
    ['a_1', false],
    ['b_2', false],
    ['c', true],
    ['d', true],
  ]);
});
