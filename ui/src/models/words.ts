// The figures and states of the library, as people say them.

import type { Download, Source } from '../api';

export const SOURCES: Record<Source, string> = {
  bezel: 'Downloaded by Bezel',
  huggingFace: 'In the Hugging Face cache',
  lmStudio: 'From LM Studio',
  folder: 'In your folder',
  jan: 'From Jan',
  ollama: 'From Ollama',
};

/** In the hub's own decimal units. */
export function size(bytes: number): string {
  if (bytes >= 999.5e6) return `${(bytes / 1e9).toFixed(1)} GB`;
  if (bytes >= 9.95e6) return `${Math.round(bytes / 1e6)} MB`;
  if (bytes >= 999.5e3) return `${(bytes / 1e6).toFixed(1)} MB`;
  return `${Math.round(bytes / 1e3)} kB`;
}

export function duration(seconds: number): string {
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function senses({ sees, hears }: { sees: boolean; hears: boolean }): string {
  if (sees) return hears ? 'Sees and hears' : 'Sees, but does not hear';
  return hears ? 'Hears, but does not see' : 'Text only';
}

export function amount({ doneBytes, totalBytes }: Download): string {
  return `${size(doneBytes)} of ${size(totalBytes)}`;
}

export function activity({ state }: Download): string {
  switch (state.kind) {
    case 'fetching':
      if (state.secondsLeft === null) return 'Downloading…';
      return `${size(state.bytesPerSecond)}/s · ${duration(state.secondsLeft)} left`;
    case 'waiting':
      return `Trying again in ${duration(state.secondsLeft)}`;
    case 'verifying':
      return 'Checking what has arrived…';
    case 'moving':
      return 'Moving it to the new folder…';
    case 'queued':
      return 'Waiting for its turn';
    case 'elsewhere':
      return 'Another program is downloading it';
    case 'paused':
      return 'Paused';
    case 'failed':
      return 'Stopped';
  }
}
