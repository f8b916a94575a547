// Where words are in a message as it is drawn. Colouring and emphasis may spread one over several nodes.

/** What is drawn in a message without being part of what it says. */
const FURNITURE = 'button:not(.citation), textarea, .tools, .code > .about, .katex-mathml, .unseen';
const INLINE = new Set(['A', 'BDI', 'BUTTON', 'CODE', 'DEL', 'EM', 'SPAN', 'STRONG']);

const LETTER = /[\p{L}\p{N}\p{M}]/u;
/** In these scripts every character counts as a word, as it does in the search index. */
const UNSPACED =
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Myanmar}\p{sc=Khmer}]/u;

/** Each place where one of `spellings` is shown, in order. They are Markdown, as the app has it. */
export function rangesOf(root: Element, spellings: string[], { whole = false } = {}): Range[] {
  const patterns = spellings.filter((spelling) => spelling.trim()).sort((a, b) => b.length - a.length);
  if (patterns.length === 0) return [];
  const { text, nodes } = drawnText(root);
  const ranges: Range[] = [];
  let passed = 0;
  const pointAt = (offset: number, isEnd: boolean): [Text, number] => {
    while ((nodes[passed + 1]?.start ?? Infinity) + Number(isEnd) <= offset) passed++;
    const { node, start } = nodes[passed] as Drawn;
    return [node, Math.max(0, Math.min(offset - start, node.length))];
  };
  for (const { index, 0: match } of text.matchAll(new RegExp(patterns.map(asShown).join('|'), 'gu'))) {
    const end = index + match.length;
    if (!match.trim() || (whole && (isInsideWord(text, index) || isInsideWord(text, end)))) continue;
    const range = new Range();
    range.setStart(...pointAt(index, false));
    range.setEnd(...pointAt(end, true));
    ranges.push(range);
  }
  return ranges;
}

/** Markup inside a phrase may or may not be drawn, and white space may be another. */
function asShown(spelling: string): string {
  const hasWords = /[^*`~\s]/.test(spelling);
  return spelling.replace(/\s+|[`~\\^$.*+?()[\]{}|/]/g, (found) => {
    if (!found.trim()) return '\\s+';
    return '*`~'.includes(found) ? `[${found}]${hasWords ? '?' : ''}` : `\\${found}`;
  });
}

function isInsideWord(text: string, at: number): boolean {
  return [text.charAt(at - 1), text.charAt(at)].every((it) => LETTER.test(it) && !UNSPACED.test(it));
}

interface Drawn {
  node: Text;
  start: number;
}

/** With a line break around each block, so that no word runs from one into the next. */
function drawnText(root: Element): { text: string; nodes: Drawn[] } {
  let text = '';
  const nodes: Drawn[] = [];
  const visit = (parent: Element) => {
    for (const node of parent.childNodes) {
      if (node instanceof Text && node.length > 0) {
        nodes.push({ node, start: text.length });
        text += node.data;
      } else if (node instanceof Element && !node.matches(FURNITURE)) {
        const gap = INLINE.has(node.tagName) ? '' : '\n';
        text += gap;
        visit(node);
        text += gap;
      }
    }
  };
  visit(root);
  return { text, nodes };
}
