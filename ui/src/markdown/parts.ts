// The parser's flat tokens as a tree. It is drawn as elements and text, never as HTML.

import type { Token } from 'markdown-it';

export interface Part {
  /** The parser's name for it, such as "paragraph", "fence" or "formula". */
  type: string;
  tag: string;
  text: string;
  /** A code block's language, a formula's TeX, or a list item's number. */
  info: string;
  /** The sign that made it, such as a list's bullet. */
  markup: string;
  attributes: Record<string, string | number>;
  children: Part[];
}

export function tree(tokens: Token[]): Part[] {
  const top: Part[] = [];
  const open: Part[][] = [];
  for (const token of tokens) {
    const siblings = open.at(-1) ?? top;
    if (token.nesting < 0) open.pop();
    else if (token.type === 'inline') tree(token.children ?? []).forEach((part) => siblings.push(part));
    else if (isShown(token, siblings.at(-1))) {
      const part = {
        // A tight list hides its paragraphs.
        type: token.hidden ? 'line' : token.type.replace(/_open$/, ''),
        tag: token.tag,
        text: token.content,
        info: token.info.trim(),
        markup: token.markup,
        attributes: Object.fromEntries(token.attrs ?? []),
        children: tree(token.children ?? []),
      };
      siblings.push(part);
      if (token.nesting > 0) open.push(part.children);
    }
  }
  return top;
}

function isShown(token: Token, previous?: Part): boolean {
  // A displayed formula ends its line by itself.
  if (token.tag === 'br') return previous?.type !== 'display_formula';
  return token.type !== 'text' || token.content !== '';
}

/** Without its marks, but with formulas as they were written. */
export function plainText(part: Part): string {
  return part.tag === 'br' ? '\n' : part.text + part.children.map(plainText).join('');
}
