import type { Mark } from '../api';

/** White text has a contrast of at least 4.5 on each. `engine/media/src/labelling.rs` has the same. */
const COLOURS = ['#d1242f', '#0b63ce', '#1a7f37', '#8250df', '#b35900', '#bf3989'];

/** Boxes of one label have one colour. */
export function colourOf({ label }: Mark, all: Mark[]): string | undefined {
  return COLOURS[[...new Set(all.map((mark) => mark.label))].indexOf(label) % COLOURS.length];
}

/** In words, for whoever cannot see the box. */
export function whereIs({ area: [left, top, right, bottom] }: Mark): string {
  const third = (middle: number) => Math.min(2, Math.floor(3 * middle));
  const words = [
    ['top', '', 'bottom'][third((top + bottom) / 2)],
    ['left', '', 'right'][third((left + right) / 2)],
  ];
  return words.filter(Boolean).join(' ') || 'middle';
}
