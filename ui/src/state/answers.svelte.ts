// Answers that are being written, in any chat.

import { SvelteMap } from 'svelte/reactivity';
import { type Message, type Wait, on } from '../api';

export class LiveAnswer {
  readonly chat: number;
  text = $state('');
  thought = $state('');
  thoughtMs = $state(0);
  /** What the model is doing before its first word. `undefined` once that has come. */
  waiting = $state.raw<{ wait?: Wait; percent?: number } | undefined>({});

  constructor({ chat, text, answer }: Message) {
    this.chat = chat;
    this.text = text;
    this.thought = answer?.thought ?? '';
    this.thoughtMs = answer?.thoughtMs ?? 0;
  }
}

/** By message. */
export const liveAnswers = new SvelteMap<number, LiveAnswer>();

export function isAnswering(chat: number): boolean {
  return [...liveAnswers.values()].some((answer) => answer.chat === chat);
}

on('answersBegan', ({ messages }) => messages.forEach((it) => liveAnswers.set(it.id, new LiveAnswer(it))));
on('answerEnded', ({ message }) => liveAnswers.delete(message.id));

on('answerWaits', ({ message, wait, percent }) => {
  const answer = liveAnswers.get(message);
  if (answer) answer.waiting = { wait, percent };
});

on('answerGrew', ({ message, thought, text, thoughtMs }) => {
  const answer = liveAnswers.get(message);
  if (!answer) return;
  answer.waiting = undefined;
  answer.thought += thought;
  answer.text += text;
  answer.thoughtMs = thoughtMs;
});
