// Numbers and dates as people say them.

import type { Loaded } from './api';

export function count(number: number, noun: string): string {
  return `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
}

/** The first ten names, and how many more there are. */
export function someOf(names: string[]): string {
  const MOST = 10;
  return names.slice(0, MOST).join(', ') + (names.length > MOST ? ` and ${names.length - MOST} more` : '');
}

/** 75 is "1:15". */
export function clock(seconds: number): string {
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, '0')}`;
}

export function lapse(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 1) return 'a moment';
  return seconds < 60 ? count(seconds, 'second') : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** An estimate, such as "about 3 minutes". */
export function roughly(seconds: number): string {
  const nearest = (value: number, step: number) => Math.max(1, Math.round(value / step)) * step;
  const minutes = seconds / 60;
  if (nearest(seconds, 5) < 60) return `about ${count(nearest(seconds, 5), 'second')}`;
  if (minutes < 60) return `about ${count(nearest(minutes, minutes < 20 ? 1 : 5), 'minute')}`;
  return `about ${count(nearest(minutes / 60, 0.5), 'hour')}`;
}

export function deviceName({ backend, name }: { backend: string; name: string }): string {
  return `${deviceKind(backend)} (${name})`;
}

export function deviceKind(backend: string): string {
  return backend === 'wgpu' ? 'GPU' : backend.toUpperCase();
}

/** Where a loaded model is, and why. */
export function whereabouts({ device, split }: Pick<Loaded, 'device' | 'split'>): string {
  return `Running on ${deviceName(device.choice)}${split ? `, with ${split}` : ''}. ${sentence(device.reason)}`;
}

/** For a phrase that was written to stand in mid-sentence. */
export function sentence(phrase: string): string {
  return phrase.charAt(0).toUpperCase() + phrase.slice(1) + (/[.!?]$/.test(phrase) ? '' : '.');
}

const month = new Intl.DateTimeFormat('en', { month: 'long', year: 'numeric' });

/** The sidebar's heading for a time. Days are the calendar's, whatever the clocks did in between. */
export function period(time: number, now: Date): string {
  const since = (days: number) => time >= +new Date(now.getFullYear(), now.getMonth(), now.getDate() - days);
  if (since(0)) return 'Today';
  if (since(1)) return 'Yesterday';
  if (since(7)) return 'Previous 7 days';
  return since(30) ? 'Previous 30 days' : month.format(time);
}
