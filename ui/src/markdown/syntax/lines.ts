// What the rules for blocks ask about a line.

import type { StateBlock } from 'markdown-it';

/** The line without its indent, or the marks of the lists and quotes around it. */
export function lineAt(state: StateBlock, line: number): string {
  return state.src.slice((state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0), state.eMarks[line]);
}

/** Negative for a line that is outside the current list item or quote. */
export function indentAt(state: StateBlock, line: number): number {
  return (state.sCount[line] ?? 0) - state.blkIndent;
}

/** Whether the line begins a block that ends one of the kind `ended`. */
export function interrupts(state: StateBlock, ended: string, line: number, end: number): boolean {
  const outer = state.parentType;
  state.parentType = ended;
  const found = state.md.block.ruler.getRules(ended).some((rule) => rule(state, line, end, true));
  state.parentType = outer;
  return found;
}

export function pushInline(state: StateBlock, content: string): void {
  Object.assign(state.push('inline', '', 0), { content, children: [] });
}
