// What was read of a file, in blocks small enough to be drawn as they come into view.

import type { ReadFile, ReadPart } from '../api';

export type Block = ReadPart | { type: 'label'; text: string };

export interface Match {
  block: number;
  start: number;
  end: number;
}

const BLOCK_LENGTH = 4000;

/** More than anyone steps through. */
export const MOST_MATCHES = 1000;

export function blocksOf({ sections }: ReadFile): Block[] {
  return sections.flatMap(({ label, parts }) => [
    ...(label === null ? [] : [{ type: 'label' as const, text: label }]),
    ...parts.flatMap((part) => (part.type === 'text' ? cut(part.text) : [part])),
  ]);
}

/** Only after a line, so that no match is cut. */
function cut(text: string): ReadPart[] {
  const blocks: ReadPart[] = [];
  for (let start = 0; start < text.length;) {
    const end = text.indexOf('\n', start + BLOCK_LENGTH) + 1 || text.length;
    blocks.push({ type: 'text', text: text.slice(start, end) });
    start = end;
  }
  return blocks;
}

export function textOf(blocks: Block[]): string {
  const lines = blocks.map((block) => {
    if (block.type === 'label') return `[${block.text}]\n`;
    return block.type === 'text' ? block.text.replace(/\n?$/, '\n') : '';
  });
  return lines.join('');
}

export function matchesOf(blocks: Block[], query: string): Match[] {
  if (!query.trim()) return [];
  const pattern = new RegExp(query.normalize().replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'), 'giu');
  const matches: Match[] = [];
  for (const [block, content] of blocks.entries()) {
    if (content.type !== 'text') continue;
    for (const { index, 0: found } of content.text.matchAll(pattern)) {
      matches.push({ block, start: index, end: index + found.length });
      if (matches.length === MOST_MATCHES) return matches;
    }
  }
  return matches;
}
