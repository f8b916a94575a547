// Runs of text in which nothing is Markdown.

import type { MarkdownIt, StateInline } from 'markdown-it';

const LITERALS = [
  /(?<![\p{sc=Latin}\d_])__[a-z][a-z\d]*(?:_[a-z\d]+)*__(?!_)/iuy, // __init__
  /!\[[^\]\n]*\]\([^)\n]*\)/y, // an image, which is never loaded
  /<[a-z][\w-]*\s+[\w-]+=[^<>\n`]*>/iy, // a tag, so that an address in it does not become a link
  /(?<=\b[A-Z]:(?:\\[\w.-]+)*)\\(?:\*(?=\.)|[\\._$-])/y, // a backslash in C:\Users\.ssh
  /(?<!\S)\\\\(?=[\w.-]+\\)/y, // \\server\share
];

function literal(state: StateInline, silent: boolean): boolean {
  if (!'_!<\\'.includes(state.src.charAt(state.pos))) return false;
  for (const pattern of LITERALS) {
    pattern.lastIndex = state.pos;
    const [text] = pattern.exec(state.src) ?? [];
    if (!text || state.pos + text.length > state.posMax) continue;
    if (!silent) state.push(/^[!<]/.test(text) ? 'literal' : 'text', '', 0).content = text;
    state.pos += text.length;
    return true;
  }
  return false;
}

export function literals(parser: MarkdownIt): void {
  parser.disable('image').inline.ruler.before('escape', 'literal', literal);
}
