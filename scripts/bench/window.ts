// Compares a window with 10,000 chats, one of them 2,000 messages long, to one with ten short chats.
//
//   BEZEL_BIN=target/release/bezel npm run bench:window

import { readFileSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SeedChat } from '../../tests/e2e/harness/archive.ts';
import { babbler, machine, openChat, openWith, seed } from '../../tests/e2e/harness/chatting.ts';
import type { Bezel } from '../../tests/e2e/harness/index.ts';

const ROUNDS = Number(process.env.ROUNDS ?? 5);
const ANSWER_TOKENS = 250;
/** Short, so that the model has the same work in both windows and only Bezel's own differs. */
const CONTEXT = 1024;
const IDLE_SECONDS = 30;
const QUERIES = ['lantern', 'the', 'r', '北京', 'harbour orchard', 'nowhere'];

const WORDS =
  'the a of river lantern harbour orchard quiet measure paper 北京 旅行 **bold** `code` winter'.split(' ');
let state = 1;
const word = () => WORDS[(state = (state * 48271) % 0x7fffffff) % WORDS.length];
const words = (count: number) => Array.from({ length: count }, word).join(' ');
const messages = (count: number) => Array.from({ length: count }, (_, index) => words(index % 2 ? 60 : 12));

function history(chats: number, longest: number): SeedChat[] {
  return Array.from({ length: chats }, (_, index) => ({
    title: index === 0 ? 'Subject' : `Chat ${index}`,
    daysAgo: index / 10,
    messages: messages(index === 0 ? longest : 6),
  }));
}

async function prepare(chats: SeedChat[]): Promise<Bezel> {
  const bezel = await machine({ context: CONTEXT, answerLimit: ANSWER_TOKENS });
  await openWith(bezel, babbler(bezel));
  await seed(bezel, chats);
  // The next start comes back to it.
  await openChat(bezel, 'Subject');
  await bezel.see('.meter');
  await bezel.kill();
  return bezel;
}

/** Runs in the page: the milliseconds from an act to the frame after `selector` matches. */
async function timeUntil(act: { click: string } | { search: string }, selector: string): Promise<number> {
  const start = performance.now();
  if ('click' in act) document.querySelector<HTMLElement>(act.click)?.click();
  else {
    const field = document.querySelector('#search') as HTMLInputElement;
    field.value = act.search;
    field.dispatchEvent(new Event('input', { bubbles: true }));
  }
  await new Promise<void>((found) => {
    const observer = new MutationObserver(
      () => document.querySelector(selector) && found(observer.disconnect()),
    );
    observer.observe(document.body, {
      subtree: true,
      childList: true,
      attributes: true,
      characterData: true,
    });
  });
  await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  return performance.now() - start;
}

async function round(bezel: Bezel): Promise<Record<string, number>> {
  const launched = performance.now();
  await bezel.start();
  await bezel.see('body:has(nav .entry) article');
  const times: Record<string, number> = { 'start-up': performance.now() - launched };

  await openChat(bezel, 'Chat 1');
  await bezel.see('.meter');
  await bezel.run(() => document.querySelector('.scroller')?.classList.add('old'));
  times['open a chat'] = await bezel.run(
    timeUntil,
    { click: '.entry[title=Subject]' },
    '.scroller:not(.old) article',
  );

  await bezel.see('.meter');
  await bezel.fill('#composer', 'Go on and on.');
  await bezel.run(() =>
    document.querySelectorAll<HTMLElement>('.answer').forEach((it) => (it.dataset.old = '')),
  );
  times[`stream ${ANSWER_TOKENS} tokens`] = await bezel.run(
    timeUntil,
    { click: '[aria-label=Send]' },
    '.answer:last-of-type:not([data-old]) .tools',
  );
  await bezel.see('.answer:last-of-type .facts', `${ANSWER_TOKENS} tokens`);

  for (const search of QUERIES) {
    times[`search "${search}"`] = await bezel.run(timeUntil, { search }, 'nav [aria-busy=false]');
    await bezel.click('Clear search');
  }
  return times;
}

/** The processor time that the app and its webview's processes have used, in hundredths of a second. */
function ticks(bezel: Bezel): number {
  const { pid } = bezel.driver.process;
  const used = readdirSync('/proc').map((name) => {
    try {
      const fields =
        readFileSync(`/proc/${name}/stat`, 'utf8').split(') ').at(-1)?.split(' ').map(Number) ?? [];
      return fields[2] === pid ? (fields[11] ?? 0) + (fields[12] ?? 0) : 0;
    } catch {
      return 0;
    }
  });
  return used.reduce((sum, some) => sum + some);
}

async function idlePercent(bezel: Bezel): Promise<number> {
  await bezel.fill('#composer', '');
  await sleep(12_000);
  const before = ticks(bezel);
  await sleep(IDLE_SECONDS * 1000);
  return (ticks(bezel) - before) / IDLE_SECONDS;
}

const median = (rounds: Record<string, number>[], name: string) =>
  rounds.map((times) => times[name] ?? NaN).sort((a, b) => a - b)[rounds.length >> 1] ?? NaN;

const [few, many] = [await prepare(history(10, 6)), await prepare(history(10_000, 2000))];
try {
  const [small, large]: [Record<string, number>[], Record<string, number>[]] = [[], []];
  // In turn, so that whatever else the machine does falls on both.
  for (let turn = 0; turn < ROUNDS; turn++) {
    await many.kill();
    small.push(await round(few));
    await few.kill();
    large.push(await round(many));
  }
  const row = (name: string) => {
    const [a, b] = [median(small, name), median(large, name)];
    return [
      name,
      { '10 chats, ms': Math.round(a), '10,000 chats, ms': Math.round(b), ratio: +(b / a).toFixed(2) },
    ];
  };
  console.table(Object.fromEntries(Object.keys(small[0] ?? {}).map(row)));
  console.log(`idle: ${(await idlePercent(many)).toFixed(2)}% of a core`);
} finally {
  await Promise.all([few.dispose(), many.dispose()]);
}
