// Which way a block runs. The browser's own guess goes by the first letter, even one of a name or of code.

import type { Part } from './parts';

export type Direction = 'ltr' | 'rtl';

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
const WORD = /\p{sc=Han}|\p{L}[\p{L}\p{M}]*/gu;

function prose(part: Part): string {
  return part.type === 'text' ? part.text.replace(/https?:\S+/g, '') : part.children.map(prose).join(' ');
}

/** That of most of its words, outside code and maths. With no words, that of what is around it. */
export function direction(part: Part, around: Direction): Direction {
  const text = prose(part);
  if (!RIGHT_TO_LEFT.test(text)) return /\p{L}/u.test(text) ? 'ltr' : around;
  const words = text.match(WORD) ?? [];
  // Right-to-left text is full of Latin names, so they count half, and its own words double if it starts with one.
  const weight = RIGHT_TO_LEFT.test(words[0] ?? '') ? 2 : 1;
  let lead = 0;
  for (const word of words) {
    if (RIGHT_TO_LEFT.test(word)) lead += weight;
    else lead -= /\p{Lu}/u.test(word) ? 0.5 : 1;
  }
  return lead > 0 ? 'rtl' : 'ltr';
}
