import { flushSync, mount } from 'svelte';
import { afterEach, expect, test, vi } from 'vitest';
import type { Attached, CurrentModel } from './api';
import TimeLeft from './chat/TimeLeft.svelte';
import ReadingTime from './composer/ReadingTime.svelte';
import { model } from './state/model.svelte';

// A file takes as many seconds as its id says.
vi.mock('@tauri-apps/api/core', () => ({
  invoke: async (_: string, { args }: { args: { attachment: number } }) => args.attachment,
}));

afterEach(() => void vi.useRealTimers());

test('a wait counts down, and says nothing near its end', () => {
  vi.useFakeTimers();
  const target = document.createElement('div');
  mount(TimeLeft, { target, props: { endsAt: performance.now() + 120_000 } });
  flushSync();
  const after = (seconds: number) => {
    vi.advanceTimersByTime(1000 * seconds);
    flushSync();
    return target.textContent;
  };
  expect([0, 90, 28].map(after)).toEqual(['· about 2 minutes left', '· about 30 seconds left', '']);
});

test('only the chip of a file that takes long says so', async () => {
  model.current = { state: { kind: 'ready' } } as CurrentModel;
  const target = document.createElement('div');
  for (const id of [3, 240]) mount(ReadingTime, { target, props: { chat: 1, attached: { id } as Attached } });
  await expect.poll(() => target.textContent).toBe('Takes about 4 minutes to read');
});
