// Tells formulas from prices, shell variables and escaped brackets. In doubt it is text, which loses nothing.

import type { MarkdownIt, StateInline } from 'markdown-it';

export interface Formula {
  /** With its delimiters. */
  written: string;
  /** Absent until the formula is closed. */
  tex?: string;
  display: boolean;
}

// Each gives the TeX and then the closing delimiter, for which the end of the text may stand in.
const DOLLAR = /\$((?:\\.|[^\\$\n`])+)(\$(?!\$)|\\?$)/y;
const DOLLARS = /\$\$(?!\$)((?:\\[^]|\$(?!\$)|[^\\$`])*)(\$\$(?!\$)|\\?$)/y;
const PARENTHESES = /\\\(((?:\\[^()]|[^\\`])*)(\\\)|\\?$)/y;
const BRACKETS = /\\\[((?:\\[^[\]]|[^\\`])*)(\\\]|\\?$)/y;

const COMMAND = /\\[a-z]/i;
const FUNCTIONS =
  /\b(?:(?:arc)?(?:sin|cos|tan|cot)h?|sec|csc|log|ln|lg|exp|lim|max|min|mod|gcd|det|d[xyzt])\b/g;
const SIGNS_OF_PROSE = [
  /[\p{L}\d)] +\p{L}{2}|\p{L}{2}[,.:;]? +[\p{L}\d(]/u, // a word beside another, with no operator
  /[^\P{L}\p{sc=Latin}\p{sc=Greek}\p{sc=Common}]|[à-ÿ、。，]/u, // letters that name no variable
  /^[,;:)\]/?"]|^\.(?![\d.])|[(["]$|\*\*|\s['"]$/, // begins or ends amid a sentence's punctuation
  /\p{L}{2}[:/]$/u, // a path, such as HOME/bin:
  /^[\d.,]+[kKMB]?\/\p{L}{2}/u, // a rate, such as 5/month
];

function isProse(tex: string): boolean {
  const bare = tex.replace(/[_^]\{[^}]*\}|\\?_\w+/g, '_').replace(FUNCTIONS, 'f');
  return !COMMAND.test(tex) && SIGNS_OF_PROSE.some((sign) => sign.test(bare.trim()));
}

/** Spaces inside the delimiters are how prices stand, so more is asked of what is between them. */
function isWhole(tex: string): boolean {
  return /[\\=^_]/.test(tex) || !/\p{Ll}{2}|[-–+/,.:;~|]\s*$/u.test(tex.replace(FUNCTIONS, 'f'));
}

function isBetweenDollars(before: string, tex: string, after: string): boolean {
  if (isProse(tex) || /^\d/.test(after)) return false;
  // "5$" and "US$", but not "H$_2$O".
  if (/[a-z\d]$/i.test(before) && !/^[\\^_]/.test(tex)) return false;
  // "$HOME/bin:$PATH" and "${a}${b}", but not "$n$th".
  if (/^[\w{(]/.test(after) && !/^[\\^_].*\S$/.test(tex) && !/^(?:th|s)\b/.test(after)) return false;
  const [left, right] = [/^\s/.test(tex), /\s$/.test(tex)];
  if (!(left || right) || COMMAND.test(tex)) return true;
  const isBesideNumber = /\d\s$/.test(before) || /^\s\d/.test(after);
  if (left && right && !isBesideNumber) return isWhole(tex);
  return /(?:[a-z)] ?[=<>]|\^).*[\w)}]\s*$/i.test(tex);
}

/** "\[1\]" in a sentence is a pair of escaped brackets. */
function isBracketed(tex: string, opener: string): boolean {
  return opener === '\\[' && !/^\s|[\\=^_+]/.test(tex);
}

function isDisplayed(before: string, tex: string, after: string, opener: string): boolean {
  const standsAlone = /(?:^|\n) *$/.test(before) && /^ *(?:\n|$)/.test(after);
  if (standsAlone && (/^ *\n/.test(tex) || /[=^]/.test(tex))) return true;
  if (!tex.includes('\n') && /\S ?=/.test(tex) && !/^\w/.test(after)) return true;
  if (isProse(tex) || !/[\p{L}\d]/u.test(tex)) return false;
  if (opener === '\\[') return standsAlone || !isBracketed(tex, opener);
  return !/^\s/.test(tex) || isWhole(tex);
}

export function formulaAt(source: string, start: number): Formula | undefined {
  const opener = source.slice(start, start + 2);
  const pattern = { $$: DOLLARS, '\\(': PARENTHESES, '\\[': BRACKETS }[opener] ?? DOLLAR;
  pattern.lastIndex = start;
  const [written, tex = '', closer = ''] = pattern.exec(source) ?? [];
  if (!written) return;
  const before = source.slice(Math.max(0, start - 16), start);
  const after = source.slice(start + written.length, start + written.length + 16);
  const display = pattern === DOLLARS || pattern === BRACKETS;

  if (closer === '' || closer === '\\') {
    // Its TeX is kept from Markdown while it is being written.
    const isBegun = pattern === DOLLAR ? /^\\[a-z]/.test(tex) : !isProse(tex) && !isBracketed(tex, opener);
    const isAlone = display && /(?:^|\n) *$/.test(before) && /^ *\n/.test(tex);
    return isBegun || isAlone ? { written, display } : undefined;
  }
  if (!tex.trim()) return;
  if (pattern === DOLLAR && !isBetweenDollars(before, tex, after)) return;
  if (display && !isDisplayed(before, tex, after, opener)) return;
  return { written, tex: tex.trim(), display };
}

/** Where a line opens displayed maths that it does not close. */
export function openDisplay(line: string): { start: number; closer: string } | undefined {
  for (const match of line.matchAll(/(`+).*?\1|\$\$.+?\$\$|\\\[.*?\\\]|\${3,}|(\$\$|\\\[)|\\./g)) {
    if (match[2]) return { start: match.index, closer: match[2] === '$$' ? '$$' : '\\]' };
  }
}

function formula(state: StateInline, silent: boolean): boolean {
  const { src, pos, posMax } = state;
  if (src[pos] !== '$' && src[pos] !== '\\') return false;
  const found = formulaAt(src.slice(0, posMax), pos);
  // A run of dollars that opens nothing is passed over whole.
  const written = found?.written ?? /^\$+/.exec(src.slice(pos, posMax))?.[0];
  if (!written || (silent && found && !found.tex)) return false;
  state.pos += written.length;
  if (silent) return true;
  if (!found) state.pending += written;
  else if (!found.tex) state.push('literal', '', 0).content = written;
  else {
    const type = found.display ? 'display_formula' : 'formula';
    Object.assign(state.push(type, '', 0), { content: written, info: found.tex });
  }
  return true;
}

export function maths(parser: MarkdownIt): void {
  parser.inline.ruler.before('escape', 'formula', formula);
}
