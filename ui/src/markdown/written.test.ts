// An answer is shown as it was written.

import { flushSync, mount } from 'svelte';
import { describe, expect, test, vi } from 'vitest';
import { BlockReader } from './blocks';
import { loss, streamingFault } from './losses';
import Markdown from './Markdown.svelte';

function draw(text: string): HTMLElement {
  const target = document.createElement('div');
  mount(Markdown, { target, props: { text } });
  flushSync();
  return target;
}

const all = (text: string, selector: string) => [...draw(text).querySelectorAll<HTMLElement>(selector)];
const texts = (text: string, selector: string) => all(text, selector).map((it) => it.textContent.trim());
const rows = (text: string) => all(text, 'tr').map((row) => [...row.children].map((it) => it.textContent));

const PLAIN = [
  'Takes 5~10 minutes, or 20~30',
  'about ~5 or ~10, in ~/a and ~/b',
  '약 5~10분, 20~30분',
  'from 5~~10 to 20~~30',
  'PATH=$HOME/bin:$PATH',
  'echo $a$b ${a}${b} $(pwd)/$(date) "$x" "$y"',
  '$user->name = $name; data$a + data$b',
  '$$ (moderate) to $$$',
  'From $ (cheap), $$ (moderate) and $$$ (dear) to $$$$',
  'Prices: $, $$, $$$ or $-$$',
  'It is $$ here and $$ there',
  'It costs 5$ or 10$, 5$/10$ and 5$-10$.',
  'Entre 5 $ et 10 $, soit 8000 $ + 4000 $ = 12000 $',
  'US$5-US$10, $5-$10, $5/month or 50$',
  'R$ 5, R$ 10 and $ 5 + $ 10',
  '价格$5，折扣后4$',
  '2*3*4',
  'a*b*c and (a+b)*(c+d)*e and 2*(3+4)*5',
  'x**2 + y**2 and base**n + base**m and 2**10 or 2**20',
  'длина*ширина*высота',
  '体积=长*宽*高',
  'COUNT(*) and COUNT(*), "*" or "*"',
  'src/*/*.js, **/*.ts, *.md and a/**/b',
  'Call 138****1234 or 139****5678',
  '-*- coding: utf-8 -*-',
  '__init__.py',
  'if __name__ == "__main__" calls obj.__str__() in __FILE__',
  '调用__init__方法',
  'snake_case_name, Vec<_> or Vec<_>, and {x}_{i} + {y}_{j}',
  'C:\\Users\\me\\.ssh\\_old and \\\\server\\share',
  '>= 5 and >50%',
  '>>> print(1)',
  '[注]: 内容',
  '[nowhere]()',
  '[^1]: Footnote',
];

test.each(PLAIN)('%s is plain text', (text) => {
  expect(all(text, '.markdown *').map(({ tagName }) => tagName)).toEqual(['P']);
  expect(draw(text).textContent).toBe(text);
});

describe('maths', () => {
  test.each([
    ['so $ x = 2 $ holds', ['x = 2']],
    ['$5$, $-1$, $f(x)$, $x, y$ and $O(n log n)$', ['5', '-1', 'f(x)', 'x, y', 'O(n log n)']],
    ['the $n$th, H$_2$O and 5 $\\mu$m', ['n', '_2', '\\mu']],
    ['It costs $5, so $x$ is $10.', ['x']],
    ['设$x$为$a*b*c$，则', ['x', 'a*b*c']],
    ['**$a^*$ and $b^*$**', ['a^*', 'b^*']],
    ['$\\$5 + \\$10$', ['\\$5 + \\$10']],
    ['See \\[1\\], and \\[ x \\] or $$y$$', ['x', 'y']],
    ['Price: $$\n- Food: good\n\nPrice: $$', []],
    ['$$\na\n=\nb\n$$ and $$\nc\n- d\n$$', ['a\n=\nb', 'c\n- d']],
  ])('%j', (text, formulas) => expect(texts(text, '.formula')).toEqual(formulas));

  const BODIES = ['a\n=\nb', 'a\n- b', 'a\n+ b\n* c', 'a\n\n\n- b\n\n> c', 'a\n---\n1. b'];
  test.each(BODIES)('%j is displayed after a sentence', (body) => {
    for (const formula of [`$$\n${body}\n$$`, `\\[\n${body}\n\\]`]) {
      const text = `So:\n${formula}\nThe next sentence.`;
      const inList = [`1. ${text}`, `1. ${text.replaceAll('\n', '\n   ')}`];
      for (const answer of [text, text.replace(/^/gm, '> '), ...inList]) {
        expect(texts(answer, '.formula.apart'), answer).toEqual([body]);
        expect(draw(answer).textContent, answer).toBe(`So:${body}The next sentence.`);
      }
    }
  });

  test('an unfinished formula is shown as written, and a stray $$ takes no sentence', () => {
    expect(draw('So:\n$$\na_1 \\\\\n- b_2').textContent).toBe('So:$$\na_1 \\\\\n- b_2');
    expect(texts('$$\n\nThis is a **sentence**.\n\n$$', 'strong, .formula')).toEqual(['sentence']);
  });

  test('wrong TeX keeps its dollars, and a percent sign starts no comment', async () => {
    const [wrong, percent] = all('$\\nope{x}$ and $5% + 7$', '.formula');
    await vi.dynamicImportSettled();
    expect(wrong?.textContent).toBe('$\\nope{x}$');
    expect(percent?.querySelector('.katex-html')?.textContent).toBe('5%+7');
  });

  test('a selection gives each formula once, as TeX, and leaves it typeset', async () => {
    const target = document.body.appendChild(draw('Half is $\\frac{1}{2}$, and \\(x^2\\) too.'));
    await vi.dynamicImportSettled();
    const copy = (selected: Element | null) => {
      const setData = vi.fn();
      if (selected) getSelection()?.selectAllChildren(selected);
      document.dispatchEvent(Object.assign(new Event('copy'), { clipboardData: { setData } }));
      return setData.mock.calls;
    };
    expect(copy(target)).toEqual([['text/plain', 'Half is $\\frac{1}{2}$, and \\(x^2\\) too.']]);
    expect(copy(target.querySelector('.mfrac'))).toEqual([['text/plain', '$\\frac{1}{2}$']]);
    expect(target.querySelectorAll('.katex')).toHaveLength(2);
    expect(copy(document.body.appendChild(draw('No maths.')))).toEqual([]);
  });
});

test.each([
  ['**优点：**速度快', ['优点：']],
  ['这是**「重点」**内容，和*强调*文字', ['「重点」', '强调']],
  ['**注意：**Python と**（例）**です', ['注意：', '（例）']],
  ['**50%**를 **"인용"**이라고', ['50%', '"인용"']],
  ['و**كلمة** أخرى', ['كلمة']],
  [
    '**H**yper**T**ext, *a 2*3 b*, _c_, __two words__ and ~~gone~~',
    ['H', 'T', 'a 2*3 b', 'c', 'two words', 'gone'],
  ],
  ['**__init__.py** and *r**2 too*', ['__init__.py', 'r**2 too']],
])('%s has its emphasis', (text, marked) => expect(texts(text, 'strong, em, del')).toEqual(marked));

test.each([
  ['见https://example.com，然后', 'https://example.com/'],
  ['https://example.com然后', 'https://example.com/'],
  ['（https://example.com/a?b=1）。', 'https://example.com/a?b=1'],
  ['https://example.com/docs를 보세요', 'https://example.com/docs'],
  ['https://example.com/wiki/北京。', encodeURI('https://example.com/wiki/北京')],
  ['https://example.com/a، ثم', 'https://example.com/a'],
  ['(see https://example.com/a_(b)).', 'https://example.com/a_(b)'],
  ['https://example.com/_a_/__init__.py', 'https://example.com/_a_/__init__.py'],
  ['“www.example.com”', 'http://www.example.com/'],
  ['[1]: https://example.com/source', 'https://example.com/source'],
])('%s links to %s', (text, href) => {
  expect(all(text, 'a').map((it) => it.getAttribute('href'))).toEqual([href]);
  expect(draw(text).textContent).toBe(text);
});

test('items keep their numbers, and a fence its whole caption', () => {
  expect(all('1. a\n3. b\n2024. c', 'li').map((it) => it.getAttribute('value'))).toEqual(['1', '3', '2024']);
  expect(texts('```js title="a.js"\n1\n```', '.about')).toEqual(['js title="a.js"']);
  expect(all('- [x] a\n- [ ] b', '.task input').map((it) => it.matches(':checked'))).toEqual([true, false]);
});

test('what is nested very deeply is still shown', () => {
  for (const mark of ['> ', '- ']) expect(draw(`${mark.repeat(500)}end`).textContent).toMatch(/end$/);
});

describe('tables', () => {
  const HEAD = '| a | b |\n| - | - |\n';

  test.each([
    ['| `x | y` | last |', ['x | y', 'last']],
    ['| `x || y` | $|x|$ |', ['x || y', '|x|']],
    ['| $P(A | B)$ | \\(|y|\\) |', ['P(A | B)', '|y|']],
    ['| `x \\| y` \\| z | $\\|x\\|$ |', ['x | y | z', '\\|x\\|']],
    ['| $5 | 10$ |', ['$5', '10$']],
    ['| $$ | $$ |', ['$$', '$$']],
    ['| ` | ` |', ['`', '`']],
    ['| one | two | three |', ['one', 'two | three']],
    ['| one |', ['one', '']],
  ])('%s', (row, cells) => expect(rows(HEAD + row)[1]).toEqual(cells));

  test('a header may hold a pipe, or miscount its dashes', () => {
    expect(rows('Look:\n| $|x|$ | b | c |\n|-|-|\n| 1 | 2 | 3 |\nAfter.')).toEqual([
      ['|x|', 'b', 'c'],
      ['1', '2', '3'],
    ]);
  });

  test('<br> breaks a line, except in code', () => {
    const text = `${HEAD}| **one<br>two**<BR/>three | \`<br>\` |`;
    expect(all(text, 'td br').map((it) => it.parentElement?.tagName)).toEqual(['STRONG', 'TD']);
    expect(rows(text)[1]).toEqual(['onetwothree', '<br>']);
  });

  test('a table is copied for a spreadsheet, in which no cell is a formula', () => {
    const writeText = vi.fn();
    Object.assign(navigator, { clipboard: { writeText } });
    const text = `${HEAD}| **=1+1** | -5 |\n| "=A1" | @x<br>=y |\n| -1+2 | $x^2$\t1 |`;
    document.body.appendChild(draw(text)).querySelector<HTMLElement>('[aria-label="Copy table"]')?.click();
    expect(writeText.mock.calls).toEqual([[`a\tb\n'=1+1\t-5\n"""=A1"""\t'@x =y\n'-1+2\t$x^2$ 1`]]);
  });
});

test.each([
  ['استدعِ `foo()` هنا', ['P rtl', 'CODE ltr']],
  ['Python היא שפת תכנות', ['P rtl']],
  ['استخدم Visual Studio Code', ['P rtl']],
  ['שלום is the word for peace', ['P ltr']],
  ['- `npm install foo` מתקין\n- React היא ספרייה', ['UL rtl', 'CODE ltr']],
  ['1. واحد اثنان ثلاثة\n2. In English.', ['OL rtl', 'SPAN ltr']],
  ['> هذا اقتباس\n>\n> 123', ['BLOCKQUOTE rtl', 'P rtl', 'P rtl']],
  ['| ID | الاسم |\n|-|-|\n| 1 | أحمد |', ['DIV rtl', 'SPAN ltr']],
])('%j runs its own way', (text, directions) => {
  expect(all(text, '[dir]').map((it) => `${it.tagName} ${it.dir}`)).toEqual(directions);
});

describe('nothing is lost', () => {
  test.each([
    ['5~10 or 20~30', '510 or 2030'],
    ['2*3*4', '234'],
    ['__init__.py', 'init.py'],
    ['5$ or 10$', '5 or 10'],
    ['|a|\n|-|\n|b|c|', 'a b'],
  ])('the check would notice %j shown as %j', (written, shown) => {
    expect(loss(written, new BlockReader().read(shown))).toBeDefined();
  });

  test('of signs in any mixture, whole or while they stream', () => {
    let seed = 1;
    const random = (below: number) => (seed = (seed * 48271) % 0x7fffffff) % below;
    const pick = (from: string[]) => from[random(from.length)] ?? '';
    const signs = PLAIN.filter((text) => !text.startsWith('>'));
    const phrase = () => pick([...signs, '**bold**', '*slanted*', '`a | b`', '$|x|$', '**优点：**快']);
    const line = () => Array.from({ length: 1 + random(3) }, phrase).join(' then ');
    const block = () =>
      pick([
        line(),
        `## ${line()}`,
        `- ${line()}\n  - ${line()}`,
        `3. ${line()}\n7. ${line()}`,
        `> ${line()}`,
        `| a | b |\n| - | - |\n| ${line()} | ${line()} |`,
        'So:\n$$\na\n=\nb\n+ c\n$$',
      ]);
    for (let round = 0; round < 200; round++) {
      const answer = Array.from({ length: 4 }, block).join('\n\n');
      expect(
        streamingFault(answer, () => 1 + random(12)),
        answer,
      ).toBeUndefined();
    }
  });
});
