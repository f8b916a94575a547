// Paragraphs and underlined headings, which pass over the lines of displayed maths: a line that is
// "=", or begins with "-", means nothing to Markdown there.

import type { MarkdownIt, StateBlock } from 'markdown-it';
import { indentAt, interrupts, lineAt, pushInline } from './lines';
import { formulaAt, openDisplay } from './maths';

/** One sign alone is not enough: it is an equation's, or the start of a list. */
const UNDERLINE = /^(?:={2,}|-{2,})\s*$/;
const FENCE_OR_HEADING = /^(?:```|#+ )/;
const SENTENCE = /^[-*\d. ]*(?:\p{L}{2,}[,:*]* \p{L}+ \p{L}|\p{Lo}{4})/u;

/** The last line of the maths that `first` leaves open, or `first` itself. */
function endOfMaths(state: StateBlock, first: number, end: number, from = 0): number {
  const opening = lineAt(state, first).slice(from);
  const open = openDisplay(opening);
  if (!open) return first;
  const beginsLine = from + open.start === 0;
  let source = opening;
  let last = first;
  for (let line = first + 1; line < end; line++) {
    const text = lineAt(state, line);
    if (!text && !beginsLine) break;
    if (FENCE_OR_HEADING.test(text) || (state.isEmpty(line - 1) && SENTENCE.test(text))) return first;
    source += `\n${text}`;
    if (text) last = line;
    if (text.includes(open.closer) || openDisplay(text)) break;
  }
  const formula = formulaAt(source, open.start);
  if (!formula) return first;
  // The line that closes one formula may open the next.
  const lastLine = formula.written.slice(formula.written.lastIndexOf('\n') + 1);
  return formula.tex && last > first ? endOfMaths(state, last, end, lastLine.length) : last;
}

function paragraph(state: StateBlock, first: number, end: number): boolean {
  let line = endOfMaths(state, first, end) + 1;
  let tag = 'p';
  while (line < end && !state.isEmpty(line)) {
    const indent = indentAt(state, line);
    if (indent >= 0 && indent < 4 && UNDERLINE.test(lineAt(state, line))) {
      tag = lineAt(state, line).startsWith('=') ? 'h1' : 'h2';
      break;
    }
    // A quote has already looked at the lines that continue it lazily, and marked them with -1.
    if (indent < 4 && state.sCount[line] !== -1 && interrupts(state, 'paragraph', line, end)) break;
    line = endOfMaths(state, line, end) + 1;
  }
  const type = tag === 'p' ? 'paragraph' : 'heading';
  state.line = tag === 'p' ? line : line + 1;
  state.push(`${type}_open`, tag, 1).map = [first, state.line];
  pushInline(state, state.md.utils.asciiTrim(state.getLines(first, line, state.blkIndent, false)));
  state.push(`${type}_close`, tag, -1);
  return true;
}

export function paragraphs(parser: MarkdownIt): void {
  parser.disable('lheading').block.ruler.at('paragraph', paragraph);
}
