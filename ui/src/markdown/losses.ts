// For tests: what an answer holds that is not shown. It knows Markdown by patterns of its own, not by the parser.

import { BlockReader } from './blocks';
import type { Part } from './parts';

/** What could be markup, and so may be missing. Every other letter, digit and sign must be shown. */
const MARKUP = [
  /(?<=^>.*\n)>/gm, // a quote's next line
  /^(?:[ \t]*(?:>(?![=\d])|[-*](?=\s|$)))+/gm, // quotes and bullets
  /(?<=^[ \t\d.)+]*\d)[.)](?:[ \t]+(?:>(?![=\d])|[-*](?=\s|$)))*/gm, // after an item's number
  /(?<=^[ \t\d+]*)#{1,6}(?=\s|$)|(?<= )#+[ \t]*$/gm, // headings
  /^[ \t]*(?:={2,}|[-*_][-*_ \t]+|[-:| \t]*-[-:| \t]*|~{3,})[ \t]*$/gm, // underlines, rules and fences
  /(?<=^[ \t\d]*)\[[ xX]\] /gm, // checkboxes
  /\[(?=(?:[^[\]]|\[[^[\]]*\])*\]\(\s*<?https?:)|\]\(\s*<?https?:(?:[^()\n]|\([^()\n]*\))*\)/gi, // links
  /<(?=https?:)|(?<=<?https?:\S*)>/gi, // addresses in angle brackets
  /&#?\w+;|<\/?br ?\/?>|`|~~/gi, // entities, breaks, code and striking out
  /\\(?=[!-/:-@[-`{-~\n]|$)/g, // escapes
];

/** An asterisk or underscore that stands free, or between two numbers or variables, is a sign. So is a dunder. */
const EMPHASIS =
  /(__[a-z]+__|(?<=\\)[*_]|(?<=[a-z\d)])\*(?=[a-z\d(])|(?<=[a-z\d])_(?=[a-z\d])|(?<=\d)\*\*(?=\d+[^*]*$)|(?<=\S )[*_]+(?= ))|[*_]+/gi;

function required(source: string): string {
  let text = source
    .replace(/\r\n?/g, '\n')
    .replace(EMPHASIS, (run, sign?: string) => sign ?? '\u200b'.repeat(run.length));
  text = text.replace(/^([ \t>]*)\u200b(?=\s)/gm, '$1-');
  const hasTable = /^[ \t>]*[-:| ]*\|[-:| ]*$/m.test(text);
  const hasReferences = /\]:\s*<?https?:/i.test(text);
  text = text.replaceAll('\u200b', '`');
  for (const markup of MARKUP) text = text.replace(markup, '');
  if (hasTable) text = text.replaceAll('|', '');
  if (hasReferences) text = text.replace(/\]\[[^\]]*\]|[[\]]/g, '');
  return text.replace(/[\s\0]/g, '');
}

function shown(part: Part): string {
  const inside = part.text + part.children.map(shown).join('');
  if (part.type === 'list_item') return (part.markup === '+' ? '+' : part.info) + inside;
  return part.type === 'fence' ? part.info + inside : inside;
}

/** A price or a shell variable whose dollar was taken for the start of a formula. */
function falseFormula(part: Part): string | undefined {
  const isFalse = /^\$(?:[\d.,]+ [a-z]{3,} [^\\=]*|[A-Z_]{3,}\b[^\\=]*[:/ ])\$$/.test(part.text);
  return part.type === 'formula' && isFalse ? part.text : part.children.map(falseFormula).find(Boolean);
}

/** The text around the first thing that `blocks` lose of `source`. */
export function loss(source: string, blocks: Part[]): string | undefined {
  const [wanted, got] = [required(source), blocks.map(shown).join('').replace(/\s/g, '')];
  let at = 0;
  let firstGap: number | undefined;
  for (let index = 0; index < wanted.length; index++) {
    const next = got.indexOf(wanted.charAt(index), at);
    if (next < 0 || next - at > 20) firstGap ??= index;
    if (next < 0) return wanted.slice(Math.max(0, (firstGap ?? 0) - 40), (firstGap ?? 0) + 20);
    at = next + 1;
  }
  return blocks.map(falseFormula).find(Boolean);
}

/** The first fault of an answer that arrives `step()` characters at a time. */
export function streamingFault(answer: string, step: () => number): string | undefined {
  const reader = new BlockReader();
  let blocks: Part[] = [];
  for (let end = 0; end < answer.length;) {
    end += step();
    const source = answer.slice(0, end);
    blocks = reader.read(source);
    const lost = loss(source, blocks);
    if (lost) return `after ${source.length} characters, something is lost in: ${lost}`;
  }
  if (JSON.stringify(blocks) !== JSON.stringify(new BlockReader().read(answer)))
    return 'it differs from itself read whole';
}
