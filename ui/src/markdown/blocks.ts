// Markdown as a list of blocks.

import type { Env } from 'markdown-it';
import { type Part, tree } from './parts';
import { parser } from './syntax';

/** Reads a text as it grows. A finished block is read once, and stays the same object. */
export class BlockReader {
  #finished: Part[] = [];
  #source = '';

  read(whole: string): Part[] {
    const text = whole.replace(/\r\n?/g, '\n');
    if (!text.startsWith(this.#source)) [this.#finished, this.#source] = [[], ''];
    const tail = text.slice(this.#source.length);
    const found: Env = {};
    const tokens = parser.parse(tail, found);
    // A link's definition reaches into every block.
    if (found.references) return tree(parser.parse(text, {}));

    const blocks = tree(tokens);
    const all = [...this.#finished, ...blocks];
    // The last block may yet turn out to continue the one before it, as a list's next item does.
    const firstOpen = tokens.filter(({ level, nesting }) => level === 0 && nesting >= 0).at(-2);
    const lines = tail.split('\n', firstOpen?.map?.[0] ?? 0);
    // So may all the lines since the last empty one, if they turn out to be displayed maths.
    const isUndecided = lines.slice(lines.lastIndexOf('') + 1).some((line) => /\$\$|\\\[/.test(line));
    if (lines.length > 0 && !isUndecided) {
      this.#finished = all.slice(0, -2);
      this.#source += `${lines.join('\n')}\n`;
    }
    return all;
  }
}
