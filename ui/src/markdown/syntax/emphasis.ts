// Decides which runs of *, _ and ~ are marks, and which are signs that were meant.

import MarkdownIt, { type MarkdownIt as Parser } from 'markdown-it';

/** Scripts that put no space around a word, or between it and its endings, and their punctuation. */
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\uff00-\uffef]/u;
/** How far from a run its neighbours are read. */
const REACH = 40;

/** 2*3, (a+b)*c and 长*宽*高. */
function isProduct(before: string, after: string): boolean {
  if (!/[\p{L}\p{N})\]%]$/u.test(before) || !/^(?:[\p{L}\p{N}(]|-\d)/u.test(after)) return false;
  if (!UNSPACED.test(before.slice(-1) + after.charAt(0))) return true;
  return /(?:^|[^*\w])\w*\d$/.test(before) || /^(?:\d|.\*)/.test(after) || /[=＝]/.test(before + after);
}

function cannotOpen(run: string, before: string, after: string): boolean {
  // COUNT(*), -*- and a blank to fill in.
  if (/^(?:[\p{Pe},;，。、]|- )/u.test(after) && run !== '**') return true;
  // TeX's x_{1}, Vec<_>, and /___\ in a drawing.
  if (run.startsWith('_') && (/^[{|>]/.test(after) || before.endsWith('/'))) return true;
  // A sign in quotation marks.
  if (/^["']/.test(after) && before.endsWith(after.charAt(0))) return true;
  // src/*/*.js, **/*.js and /* a comment.
  if (/^\/[*\s]|^\*/.test(after) && run.startsWith('*')) return true;
  if (run === '*' && (/[/.]$/.test(before) || /^(?:\/|\.[\w*])/.test(after))) return true;
  if (run.length === 1) return /[\p{Cased}\d)\]}]$/u.test(before) && !/^\p{Lo}/u.test(after);
  // x**2, f**k and 138****0000, but not **H**yper**T**ext.
  const isPartOfWord = /[a-z]{2}$/i.test(before) && /^[a-z]+[*~]{2}(?!\d)/i.test(after);
  return /[a-z\d)\]]$/i.test(before) && /^[\w(-]/.test(after) && !isPartOfWord;
}

class State extends MarkdownIt.StateInline {
  override scanDelims(start: number, canSplitWord: boolean) {
    const scanned = super.scanDelims(start, canSplitWord);
    const end = start + scanned.length;
    const run = this.src.slice(start, end);
    const before = this.src.slice(Math.max(0, start - REACH), start);
    const after = this.src.slice(end, Math.min(end + REACH, this.posMax));

    // CommonMark wants a space outside a mark that has punctuation inside it, as in **优点：**速度快.
    if (canSplitWord && UNSPACED.test(before.slice(-1) + after.charAt(0))) {
      scanned.can_open = /^\S/.test(after);
      scanned.can_close = /\S$/.test(before);
    }
    const isPower = run === '**' && /[a-z\d)]$/i.test(before) && /^\d/.test(after);
    if (isPower || (run === '*' && isProduct(before, after)))
      return { ...scanned, can_open: false, can_close: false };
    // Nothing closes __cdecl.
    if (run === '__' && /^[a-z]/i.test(after) && !/(?<!__\w*)__(?!\w)/.test(this.src.slice(end)))
      scanned.can_open = false;
    return { ...scanned, can_open: scanned.can_open && !cannotOpen(run, before, after) };
  }
}

export function emphasis(parser: Parser): void {
  parser.inline.State = State;
}
