// Loaded when the first formula is shown.

import katex from 'katex';
import 'katex/dist/katex.min.css';

/** False if the TeX is wrong. */
export function typeset(tex: string, element: HTMLElement, displayMode: boolean): boolean {
  // To TeX, "50% of x" is 50 and a comment.
  const uncommented = tex.replace(/\\[^]|%/g, (found) => (found === '%' ? '\\%' : found));
  try {
    katex.render(uncommented, element, { displayMode, trust: false, strict: false, maxSize: 20 });
    return true;
  } catch {
    return false;
  }
}
