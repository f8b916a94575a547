// GitHub's tables, except that code and maths may hold a pipe, and that no cell is dropped.

import type { MarkdownIt, StateBlock, StateCore } from 'markdown-it';
import { indentAt, interrupts, lineAt, pushInline } from './lines';
import { formulaAt } from './maths';

const RULE = /^:?-+:?$/;
/** Short rows are filled up, so a wide table could have far more cells than its text has characters. */
const MOST_COLUMNS = 100;

/** Where the pipes are that stand outside code and maths, and where those inside that look like borders. */
function pipes(row: string): { sure: number[]; doubtful: number[] } {
  const [sure, doubtful]: [number[], number[]] = [[], []];
  let spanEnd = 0;
  for (const { 0: found, index } of row.matchAll(/\\.|`+|\$+|\|/g)) {
    if (found === '|') {
      if (index >= spanEnd) sure.push(index);
      else if (row.startsWith(' | ', index - 1)) doubtful.push(index);
    } else if (index < spanEnd) {
      continue;
    } else if (found.startsWith('`')) {
      const closer = row.indexOf(found, index + found.length);
      if (closer >= 0) spanEnd = closer + found.length;
    } else {
      const formula = formulaAt(row, index);
      if (formula?.tex) spanEnd = index + formula.written.length;
    }
  }
  return { sure, doubtful };
}

function cut(row: string, borders: number[]): string[] {
  const cells = [-1, ...borders].map((start, index) => row.slice(start + 1, borders[index]));
  if (cells[0] === '') cells.shift();
  if (cells.at(-1) === '') cells.pop();
  return cells;
}

function cellsOf(line: string, columns: number): string[] {
  const row = line.trim();
  const { sure, doubtful } = pipes(row);
  const cells = cut(row, sure);
  if (cells.length >= columns) return cells;
  // A lone backtick or dollar in each of two cells only seemed to be a pair.
  const more = cut(
    row,
    [...sure, ...doubtful].sort((a, b) => a - b),
  );
  return more.length === columns ? more : cells;
}

function alignment(rule: string): string {
  if (rule.endsWith(':')) return rule.startsWith(':') ? 'center' : 'right';
  // "Left" is where a line starts, as models write it in every script.
  return 'start';
}

function pushRow(state: StateBlock, line: number, tag: string, rules: string[]) {
  const cells = cellsOf(lineAt(state, line), rules.length);
  state.push('tr_open', 'tr', 1);
  rules.forEach((rule, index) => {
    const text = index === rules.length - 1 ? cells.slice(index).join('|') : (cells[index] ?? '');
    state.push('cell_open', tag, 1).attrSet('align', alignment(rule));
    pushInline(state, text.trim());
    state.push('cell_close', tag, -1);
  });
  state.push('tr_close', 'tr', -1);
}

function table(state: StateBlock, first: number, end: number, silent: boolean): boolean {
  const isRow = (line: number) =>
    line < end && indentAt(state, line) >= 0 && lineAt(state, line).includes('|');
  if (!isRow(first) || !isRow(first + 1) || indentAt(state, first) > 3) return false;
  const rules = cellsOf(lineAt(state, first + 1), 0).map((rule) => rule.trim());
  if (!rules.length || !rules.every((rule) => RULE.test(rule))) return false;
  // Models miscount the dashes.
  const columns = cellsOf(lineAt(state, first), rules.length).length;
  if (columns === 0 || columns > MOST_COLUMNS) return false;
  if (silent) return true;
  const all = Array.from({ length: columns }, (_, index) => rules[index] ?? '-');

  let last = first + 2;
  while (isRow(last) && !interrupts(state, 'blockquote', last, end)) last++;
  state.push('table_open', 'table', 1).map = [first, last];
  pushRow(state, first, 'th', all);
  for (let line = first + 2; line < last; line++) pushRow(state, line, 'td', all);
  state.push('table_close', 'table', -1);
  state.line = last;
  return true;
}

/** A cell has no other way to break a line than <br>, and GitHub has it escape a pipe even in code. */
function cellText({ tokens, Token }: StateCore) {
  const piece = (content: string, index: number) =>
    index % 2 ? new Token('hardbreak', 'br', 0) : Object.assign(new Token('text', '', 0), { content });
  tokens.forEach((cell, index) => {
    if (tokens[index - 1]?.type !== 'cell_open') return;
    cell.children &&= cell.children.flatMap((child) => {
      if (child.type === 'code_inline') child.content = child.content.replaceAll('\\|', '|');
      return child.type === 'text' ? child.content.split(/(<\/?br ?\/?>)/i).map(piece) : [child];
    });
  });
}

export function tables(parser: MarkdownIt): void {
  // After lists and quotes, so that one whose first line begins a table stays what it is.
  parser.disable('table').block.ruler.before('paragraph', 'rows', table, { alt: ['paragraph', 'reference'] });
  parser.core.ruler.after('inline', 'cell_text', cellText);
}
