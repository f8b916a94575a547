// How soon the quick-ask window takes keys after its shortcut, and what it costs while it is hidden.
//
//   BEZEL_BIN=target/release/bezel npm run bench:quick

import { readFileSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { TOY, machine, openWith } from '../../tests/e2e/harness/chatting.ts';
import { type Bezel, until } from '../../tests/e2e/harness/index.ts';

const MS_A_TICK = 10;
const ROUNDS = 9;
const IDLE_MS = 15_000;
/** Of the key that is pressed over and over until the window has it. */
const KEY_EVERY_MS = 10;

/** Of the app's processes: the milliseconds that they have run, and their proportional memory in MB. */
function usage(bezel: Bezel): [number, number] {
  let [milliseconds, megabytes] = [0, 0];
  for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
    try {
      const read = (name: string) => readFileSync(`/proc/${pid}/${name}`, 'utf8');
      const [, , group, ...rest] = read('stat').split(') ')[1]?.split(' ').map(Number) ?? [];
      if (group !== bezel.driver.process.pid) continue;
      const [user = 0, system = 0] = rest.slice(8);
      milliseconds += MS_A_TICK * (user + system);
      megabytes += Number(/^Pss: +(\d+)/m.exec(read('smaps_rollup'))?.[1]) / 1000;
    } catch {
      // It has ended meanwhile.
    }
  }
  return [milliseconds, megabytes];
}

async function idle(bezel: Bezel): Promise<string> {
  // A caret's blinking would be most of it.
  await bezel.run(() => (document.activeElement as HTMLElement).blur());
  await sleep(5000);
  const [before] = usage(bezel);
  await sleep(IDLE_MS);
  const [after, megabytes] = usage(bezel);
  return `${((100 * (after - before)) / IDLE_MS).toFixed(2)}% of a core, ${megabytes.toFixed(0)} MB`;
}

async function timeToKeys(bezel: Bezel): Promise<number> {
  await bezel.run(() =>
    addEventListener('input', () => (document.body.dataset.typed = `${Date.now()}`), { once: true }),
  );
  await bezel.display.focus('Bezel');
  const pressed = Date.now();
  await bezel.display.xdotool(
    'key',
    '--delay',
    0,
    'ctrl+alt+space',
    'key',
    '--delay',
    KEY_EVERY_MS,
    ...'x'.repeat(60),
  );
  const typed = await until('a key', () => bezel.run(() => document.body.dataset.typed));
  await bezel.run(() => void delete document.body.dataset.typed);
  await bezel.press('Escape');
  await until('the window to go', async () => !(await bezel.display.visible('Quick ask')));
  await sleep(500);
  return Number(typed) - pressed;
}

for (const hasShortcuts of [false, true]) {
  const bezel = await machine({}, {}, hasShortcuts);
  try {
    await openWith(bezel, TOY);
    console.log(`idle, ${hasShortcuts ? 'with' : 'without'} the hidden window: ${await idle(bezel)}`);
    if (!hasShortcuts) continue;
    await bezel.readWindow('Quick ask');
    const times = [];
    for (let round = 0; round < ROUNDS; round++) times.push(await timeToKeys(bezel));
    console.log(`from the shortcut to the first key, in ms: ${times.join(', ')}`);
  } finally {
    await bezel.dispose();
  }
}
