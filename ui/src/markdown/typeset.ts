// Loaded when the first formula is shown.

import katex from 'katex';
import 'katex/dist/katex.min.css';

/** A formula that is unfinished or wrong is shown as it was written. */
export function typeset(tex: string, element: HTMLElement, displayMode: boolean): void {
  try {
    katex.render(tex, element, { displayMode, trust: false, strict: false, maxSize: 20 });
  } catch {
    element.textContent = tex;
  }
}
