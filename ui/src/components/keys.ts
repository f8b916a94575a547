/**
 * Whether a key belongs to an input method that is composing a word.
 *
 * WebKit ends the composition before it sends the Enter that confirmed it, and only the code 229 tells.
 */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

/** Enter, but not Shift+Enter or the end of a composed word. */
export function isSubmit(event: KeyboardEvent): boolean {
  return event.key === 'Enter' && !event.shiftKey && !isComposing(event);
}

/** Moves the focus among the matches of `selector` with the arrow keys, Home and End. */
export const arrowKeys = (selector: string) => (container: HTMLElement) => {
  container.addEventListener('keydown', (event) => {
    const items = [...container.querySelectorAll<HTMLElement>(selector)];
    const at = items.indexOf(event.target as HTMLElement);
    const moves: Record<string, number> = { ArrowDown: at + 1, ArrowUp: at - 1 };
    if (!(event.target instanceof HTMLInputElement)) Object.assign(moves, { Home: 0, End: items.length - 1 });
    const next = at < 0 || isComposing(event) ? undefined : items[moves[event.key] ?? -1];
    if (next) event.preventDefault();
    next?.focus();
  });
};
