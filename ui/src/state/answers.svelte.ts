// Answers that are being written, in any chat.

import { SvelteMap } from 'svelte/reactivity';
import { type AppEvent, type Attached, type Message, type Part, type Wait, on } from '../api';
import { appendParts, joinParts } from '../chat/parts';

type Growth = Extract<AppEvent, { type: 'answerGrew' }>;

class LiveAnswer {
  readonly chat: number;
  parts = $state.raw<Part[]>([]);
  readonly text = $derived(joinParts(this.parts, 'text'));
  readonly thought = $derived(joinParts(this.parts, 'thought'));
  /** What its tools have returned. */
  attachments = $state.raw<Attached[]>([]);
  thoughtMs = $state(0);
  /** What the model is doing before its next word. `undefined` once that has come. */
  waiting = $state.raw<{ wait?: Wait; percent?: number; endsAt?: number } | undefined>({});

  #undrawn: Growth[] = [];
  #restsUntil = 0;

  constructor({ chat, parts, attachments, answer }: Message) {
    this.chat = chat;
    this.parts = parts;
    this.attachments = attachments;
    this.thoughtMs = answer?.thoughtMs ?? 0;
  }

  /** Words that come faster than they can be drawn are drawn together, so Stop is always heard. */
  grow(growth: Growth): void {
    // At once, since a wait may begin again before this is drawn.
    this.waiting = undefined;
    if (this.#undrawn.push(growth) === 1) this.#drawWhenRested();
  }

  #drawWhenRested(): void {
    if (performance.now() < this.#restsUntil) return void setTimeout(() => this.#drawWhenRested(), 20);
    requestAnimationFrame(() => {
      const began = performance.now();
      for (const { parts, files, thoughtMs } of this.#undrawn.splice(0)) {
        this.parts = appendParts(this.parts, parts);
        if (files.length > 0) this.attachments = [...this.attachments, ...files];
        this.thoughtMs = thoughtMs;
      }
      this.#restsUntil = Infinity;
      // After the frame, rest for twice as long as it took.
      setTimeout(() => (this.#restsUntil = performance.now() + 2 * (performance.now() - began)));
    });
  }
}

/** By message. */
export const liveAnswers = new SvelteMap<number, LiveAnswer>();

export function isAnswering(chat: number): boolean {
  return [...liveAnswers.values()].some((answer) => answer.chat === chat);
}

on('answersBegan', ({ messages }) => messages.forEach((it) => liveAnswers.set(it.id, new LiveAnswer(it))));
on('answerEnded', ({ message }) => liveAnswers.delete(message.id));

on('answerWaits', ({ message, wait, percent, secondsLeft }) => {
  const answer = liveAnswers.get(message);
  if (!answer) return;
  const endsAt = secondsLeft === null ? answer.waiting?.endsAt : performance.now() + 1000 * secondsLeft;
  answer.waiting = { wait, percent, endsAt };
});

on('answerGrew', (growth) => liveAnswers.get(growth.message)?.grow(growth));
