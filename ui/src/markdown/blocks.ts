// Markdown as a list of blocks. They are drawn as elements and text, never as HTML.

import { Marked, type Token, type TokenizerExtension, type Tokens } from 'marked';

export interface MathToken {
  type: 'math';
  raw: string;
  tex: string;
  display: boolean;
}

/** Like a code fence, it runs to the end of the text while it is still open. */
const BLOCK_MATH =
  /^ {0,3}(?:\$\$((?:(?!\$\$)[^])+)(?:\$\$[ \t]*(?:\n|$)|$)|\\\[((?:(?!\\\])[^])+)(?:\\\][ \t]*(?:\n|$)|$))/;
const DISPLAY_MATH = /^(?:\$\$([^]+?)\$\$|\\\[([^]+?)\\\])/;
/** Dollars hug their formula and no digit follows, so "$5 or $10" stays a price. */
const INLINE_MATH = /^(?:\$(?!\s)((?:\\.|[^\\$\n`])+?)(?<!\s)\$(?!\d)|\\\(([^]+?)\\\))/;

function math(level: 'block' | 'inline', pattern: RegExp, display: boolean): TokenizerExtension {
  return {
    name: 'math',
    level,
    start: (source) => (level === 'inline' ? source.match(/\$|\\[([]/)?.index : undefined),
    tokenizer(source): MathToken | undefined {
      const [raw, dollars, brackets] = pattern.exec(source) ?? [];
      return raw ? { type: 'math', raw, tex: (dollars ?? brackets ?? '').trim(), display } : undefined;
    },
  };
}

/** A tag with attributes is kept in one piece, so that an address in it does not become a link. */
function tag(source: string): Tokens.Tag | undefined {
  const [raw] = /^<[a-z][\w-]*\s+[\w-]+=[^<>\n]*>/i.exec(source) ?? [];
  return raw ? { type: 'html', raw, text: raw, inLink: false, inRawBlock: false, block: false } : undefined;
}

const marked = new Marked({
  breaks: true,
  extensions: [
    math('block', BLOCK_MATH, true),
    math('inline', INLINE_MATH, false),
    math('inline', DISPLAY_MATH, true),
  ],
  tokenizer: { html: () => undefined, tag },
});

function lex(text: string): Token[] {
  try {
    return marked.lexer(text);
  } catch {
    // Nested more deeply than the stack allows.
    return [{ type: 'text', raw: text, text }];
  }
}

/** Reads a text as it grows. A finished block is read once, and stays the same object. */
export class BlockReader {
  #finished: Token[] = [];
  #source = '';

  read(whole: string): Token[] {
    const text = whole.replace(/\r\n?/g, '\n');
    if (!text.startsWith(this.#source)) [this.#finished, this.#source] = [[], ''];
    const tail = text.slice(this.#source.length);
    const blocks = lex(tail);
    // A link's definition reaches into every block.
    if (blocks.some(({ type }) => type === 'def')) return lex(text);

    // The last block may yet turn out to continue the one before it, as a list's next item does.
    const starts = blocks.flatMap(({ type }, index) => (type === 'space' ? [] : [index]));
    const finished = blocks.slice(0, starts.at(-2) ?? 0);
    const source = finished.map(({ raw }) => raw).join('');
    const all = [...this.#finished, ...blocks];
    if (tail.startsWith(source)) {
      this.#finished.push(...finished);
      this.#source += source;
    }
    return all;
  }
}

/** `&amp;` and its kind. Only the entity itself reaches the parser. */
export function withoutEntities(text: string): string {
  return text.replace(
    /&#?\w+;/g,
    (entity) => new DOMParser().parseFromString(`<pre>${entity}`, 'text/html').body.textContent ?? entity,
  );
}
