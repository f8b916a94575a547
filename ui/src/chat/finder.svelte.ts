// Finding in the visible chat. The app counts the matches, since the page holds only some of the messages.

import type { Matches } from '../api';

/** What outlasts a chat. */
export const finding = $state({ isOpen: false, query: '' });

/** The match with this index, in the message at this place on the branch. */
export interface Match {
  place: number;
  index: number;
}

export class Finder {
  matches = $state.raw<Matches[]>();
  current = $state.raw<Match>();

  readonly total = $derived(this.#countBefore(Infinity));
  /** From 1. */
  readonly number = $derived(
    this.current ? this.#countBefore(this.current.place) + this.current.index + 1 : 0,
  );

  /** Takes new matches, and moves to the first at or after `from`, or else to the last. */
  update(matches: Matches[], from: Match): void {
    this.matches = matches;
    const later = matches.find(
      ({ place, count }) => place > from.place || (place === from.place && count > from.index),
    );
    if (later) this.current = later.place === from.place ? from : { place: later.place, index: 0 };
    else this.#moveTo(this.total - 1);
  }

  /** To the next (1) or the previous (-1), round the ends. */
  step(by: number): void {
    this.#moveTo((this.number - 1 + by + this.total) % this.total);
  }

  #moveTo(index: number): void {
    this.current = undefined;
    for (const { place, count } of this.matches ?? []) {
      if (index < count) return void (this.current = { place, index });
      index -= count;
    }
  }

  #countBefore(end: number): number {
    return (this.matches ?? []).reduce((sum, { place, count }) => sum + (place < end ? count : 0), 0);
  }
}
