import { tests } from 'commonmark-spec';
import MarkdownIt from 'markdown-it';
import { flushSync, mount, unmount } from 'svelte';
import { expect, onTestFinished, test, vi } from 'vitest';
import { BlockReader } from './blocks';
import Markdown from './Markdown.svelte';
import { type Part, plainText } from './parts';
import { parser } from './syntax';

const examples = tests.map(({ number, markdown, html }) => ({
  number,
  markdown: markdown.replaceAll('→', '\t'),
  html: html.replaceAll('→', '\t'),
}));

/** The examples that differ, by the choice in docs/using.md that makes them. */
const CHOICES = {
  'a lone = underlines nothing': [83],
  '>>> is no quote': [251],
  'an asterisk inside a word is a sign': [355, 356, 370, 412, 429],
  'a name in double underscores keeps them': [389, 399, 402, 406, 408, 425, 454, 462],
  'a tag stays as it was written': [632],
  'a bare address is a link': [602, 608, 611],
};

const { escapeHtml } = parser.utils;

function toHtml(part: Part): string {
  const { type, tag, text, info, attributes, children } = part;
  if (type === 'reference_definition') return '';
  if (type === 'softbreak') return '\n';
  if (tag === 'br' || tag === 'hr') return `<${tag} />`;
  const inside = escapeHtml(text) + children.map(toHtml).join('');
  if (type === 'fence' || type === 'code_block') {
    const language = parser.utils.unescapeAll(info).split(/\s/)[0];
    return `<pre><code${language ? ` class="language-${language}"` : ''}>${inside}</code></pre>`;
  }
  if (!tag || type === 'line') return inside;
  const pairs = Object.entries(attributes).map(([name, value]) => ` ${name}="${escapeHtml(`${value}`)}"`);
  return `<${tag}${pairs.join('')}>${inside}</${tag}>`;
}

const withoutLayout = (html: string) => html.replace(/\n(?=<(?!\/code))|(?<=(?<!<code)>)\n/g, '');

const hasHtmlOrImage = (markdown: string) =>
  new MarkdownIt('commonmark')
    .parse(markdown, {})
    .flatMap((token) => [token, ...(token.children ?? [])])
    .some(({ type }) => /^html|^image/.test(type));

test('CommonMark’s examples pass, but for the choices that the docs name', () => {
  // Most of their links are relative, and would otherwise stay text and test nothing.
  const everyLink = vi.spyOn(parser, 'validateLink').mockReturnValue(true);
  onTestFinished(() => everyLink.mockRestore());
  const compared = examples.filter(({ markdown }) => !hasHtmlOrImage(markdown));
  const differing = compared.filter(({ markdown, html }) => {
    const got = new BlockReader().read(markdown).map(toHtml).join('');
    return withoutLayout(got) !== withoutLayout(html);
  });
  expect(compared.length).toBeGreaterThan(550);
  expect(differing.map(({ number }) => number)).toEqual(
    Object.values(CHOICES)
      .flat()
      .sort((a, b) => a - b),
  );
});

test('every example is drawn with all its text, and with no element that could load or run', () => {
  const allowed = 'div, span, p, h2, h3, h4, h5, h6, blockquote, ul, ol, li, hr, br, em, strong, pre, code';
  for (const { markdown } of examples) {
    const target = document.createElement('div');
    const drawn = mount(Markdown, { target, props: { text: markdown } });
    flushSync();
    for (const caption of target.querySelectorAll('.about')) caption.remove();
    for (const it of target.querySelectorAll('.formula')) it.textContent = it.getAttribute('data-written');
    expect(target.querySelector(`:not(${allowed}, a[href^=http i])`), markdown).toBeNull();
    const text = new BlockReader().read(markdown).map(plainText).join('');
    expect(target.textContent.replace(/\s/g, ''), markdown).toBe(text.replace(/\s/g, ''));
    void unmount(drawn);
  }
});
