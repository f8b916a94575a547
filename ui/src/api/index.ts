// The page's only way to the rest of the app.

import { Channel, convertFileSrc, invoke } from '@tauri-apps/api/core';
import type { AppEvent, Attached, Commands, ErrorCode, Failure, FileRef, StoredFile } from './bindings';

export type * from './bindings';

export class CommandError extends Error {
  readonly code: ErrorCode;

  constructor({ code, message }: Failure) {
    super(message);
    this.code = code;
  }
}

/** Runs a command of `core/src/app/commands.rs`. It rejects with a `CommandError`. */
export async function call<Name extends keyof Commands>(
  command: Name,
  ...args: Commands[Name]['takes']
): Promise<Commands[Name]['gives']> {
  try {
    return await invoke('call', { command, args: args[0] ?? {} });
  } catch (failure) {
    throw typeof failure === 'string' ? new Error(failure) : new CommandError(failure as Failure);
  }
}

/** Adds a pasted or dropped file to the open chat's draft. */
export async function upload(file: File): Promise<void> {
  await invoke('receive', await new Blob([file.name, '\0', file]).arrayBuffer());
}

/** Has the shell add the files that were just dropped on a Mac. It cannot where they have no paths. */
export function receiveDrop(): Promise<boolean> {
  return invoke('receive_drop');
}

/** Tells the shell that files and snips can be given to this window. */
export function sayReady(): Promise<void> {
  return invoke('page_is_ready');
}

/** Has the user choose a region of the screen, for the open chat's draft. */
export function attachSnip(): Promise<void> {
  return invoke('attach_snip');
}

/** Hides the quick-ask window, and raises the main one if it is `forMain`. */
export function putAway(forMain: boolean): Promise<void> {
  return invoke('put_away', { forMain });
}

export function quit(): Promise<void> {
  return invoke('quit');
}

export function addressOf(file: StoredFile, form: 'small' | 'large' | 'original'): string {
  return urlOf(`${file.hash}.${form}`);
}

export function urlOf(address: string): string {
  return convertFileSrc(address, 'attachment');
}

export function fileRef({ name, file, detail }: Attached): FileRef {
  return { name, hash: file.hash, detail };
}

/** A failure, whose code is absent if it did not come from the app. */
export interface Thrown {
  message: string;
  code?: ErrorCode;
}

/** What to show for anything thrown, and for a `Failure` in an event. */
export function failureOf(error: unknown): Thrown {
  if (typeof error !== 'object' || error === null || !('message' in error)) return { message: String(error) };
  const { message, code } = error as Failure;
  // A DOMException has a code too, which is a number.
  return { message, code: typeof code === 'string' ? code : undefined };
}

/** The sentence to show for anything thrown. */
export function messageOf(error: unknown): string {
  return failureOf(error).message;
}

/** Whether a save failed for a full or read-only disk. The app then holds a draft or a setting until it can save it. */
export function isUnwritable(error: unknown): boolean {
  const { code } = failureOf(error);
  return code === 'diskFull' || code === 'readOnly';
}

const events = new EventTarget();

/** Calls `handle` for each event of a type, until the returned function is called. */
export function on<Type extends AppEvent['type']>(
  type: Type,
  handle: (event: Extract<AppEvent, { type: Type }>) => void,
): () => void {
  const listener = (event: Event) => handle((event as CustomEvent).detail);
  events.addEventListener(type, listener);
  return () => events.removeEventListener(type, listener);
}

/** Starts the flow of events. */
export async function connect(): Promise<void> {
  const deliver = (detail: AppEvent) => events.dispatchEvent(new CustomEvent(detail.type, { detail }));
  await invoke('subscribe', { events: new Channel(deliver) });
}
