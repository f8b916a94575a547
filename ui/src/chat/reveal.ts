// Marking matches, and bringing one into view.

import { rangesOf } from './ranges';

/** Code is coloured, formulas are typeset and earlier messages arrive within about this long. */
const SETTLING_MS = 5000;
const MARGIN_PX = 32;

/** Marks `words` in a message that a search has led to, and shows the first of the rarest, as the excerpt did. */
export function reveal(message: HTMLElement, words: string[]): () => void {
  const find = (some: string[]) => rangesOf(message, some, { whole: true });
  const rarest = () => {
    const found = [...new Set(words)].map((word) => find([word])).filter(({ length }) => length > 0);
    return found.sort((a, b) => a.length - b.length)[0]?.[0];
  };
  const unmark = mark('found', message, () => find(words));
  const letGo = keepInView(message, rarest);
  return () => {
    unmark();
    letGo();
  };
}

/** Styles what `find` gives as `::highlight(name)`, and asks again whenever `root` is redrawn. */
export function mark(name: string, root: Element, find: () => Range[], priority = 0): () => void {
  const highlight = () => {
    const ranges = Object.assign(new Highlight(), { priority });
    for (const range of find()) ranges.add(range);
    CSS.highlights.set(name, ranges);
  };
  if (!CSS.highlights) return () => {};
  highlight();
  const observer = new MutationObserver(highlight);
  observer.observe(root, { subtree: true, childList: true, characterData: true });
  return () => {
    observer.disconnect();
    CSS.highlights.get(name)?.clear();
    CSS.highlights.delete(name);
  };
}

/** Scrolls to a match, or else to its message, and again while the page settles, unless the reader takes over. */
export function keepInView(message: Element, find: () => Range | undefined): () => void {
  const show = () => message.isConnected && scrollTo(find() ?? message);
  const observer = new ResizeObserver(show);
  const listening = new AbortController();
  const timer = setTimeout(letGo, SETTLING_MS);
  function letGo() {
    observer.disconnect();
    listening.abort();
    clearTimeout(timer);
  }
  show();
  observer.observe(message.parentElement ?? message);
  for (const type of ['wheel', 'pointerdown', 'keydown']) {
    addEventListener(type, letGo, { capture: true, passive: true, signal: listening.signal });
  }
  return letGo;
}

/** Centres it in each box that hides it: the chat, and a listing or a table that scrolls sideways. */
function scrollTo(target: Range | Element): void {
  let box = (target instanceof Range ? target.startContainer : target).parentElement;
  for (; box && box !== document.body; box = box.parentElement) {
    const { overflowX, overflowY } = getComputedStyle(box);
    const [it, view] = [target.getBoundingClientRect(), box.getBoundingClientRect()];
    if (overflowX === 'auto') box.scrollLeft += distance(it.left - view.left, it.width, view.width);
    if (overflowY === 'auto') box.scrollTop += distance(it.top - view.top, it.height, view.height);
  }
}

/** How far to scroll along one axis. What is too large to centre shows its start. */
function distance(start: number, size: number, room: number): number {
  const isInView = start >= MARGIN_PX && start + size <= room - MARGIN_PX;
  return isInView ? 0 : start - Math.max(MARGIN_PX, (room - size) / 2);
}
