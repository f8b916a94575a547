// The size of the messages' and the composer's text.

import type { Action } from './api';
import { toasts } from './components/toasts.svelte';
import { inTurn } from './state/inTurn';
import { session } from './state/session.svelte';

const USUAL = 100;
const PERCENTS = [80, 90, USUAL, 110, 125, 150, 175, 200] as const;
const [SMALLEST, LARGEST] = [Math.min(...PERCENTS), Math.max(...PERCENTS)];

/** A key that is held down must step from the size that the press before it left. */
const next = inTurn();

/** In percent. */
export function textSize(): number {
  return Math.min(LARGEST, Math.max(SMALLEST, session.settings.textSize ?? USUAL));
}

const resize = (choose: (now: number) => number) => () =>
  next(async () => {
    const percent = choose(textSize());
    await session.change({ textSize: percent === USUAL ? null : percent });
    toasts.show({ text: `Text size: ${percent}%` });
  });

export const textSizeActions = {
  largerText: resize((now) => PERCENTS.find((percent) => percent > now) ?? LARGEST),
  smallerText: resize((now) => PERCENTS.findLast((percent) => percent < now) ?? SMALLEST),
  usualText: resize(() => USUAL),
} satisfies Partial<Record<Action, unknown>>;
