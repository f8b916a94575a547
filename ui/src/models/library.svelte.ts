// The models on disk and on their way there, kept current for every screen that shows them.

import { SvelteMap, SvelteSet } from 'svelte/reactivity';
import {
  type Download,
  type ErrorCode,
  type Inventory,
  type Model,
  type Reason,
  CommandError,
  call,
  messageOf,
} from '../api';
import { report, toasts } from '../components/toasts.svelte';

const POLL_MS = 500;

export type Use = (model: Model) => void;

export interface Problem {
  message: string;
  /** What might help. */
  remedy?: 'token' | 'connection' | 'folder';
}

/** By a download's reason, or by a command's code. */
const REMEDIES: Partial<Record<Reason | ErrorCode, Problem['remedy']>> = {
  refused: 'token',
  network: 'connection',
  unreachable: 'connection',
  file: 'folder',
  diskFull: 'folder',
  unavailable: 'folder',
};

/** `undefined` if the user stopped it, which is no problem. */
export function problemOf(error: unknown): Problem | undefined {
  const code = error instanceof CommandError ? error.code : undefined;
  return code === 'cancelled' ? undefined : { message: messageOf(error), remedy: code && REMEDIES[code] };
}

/** What has stopped a download, or is holding it up. */
export function troubleWith({ state }: Download): Problem | undefined {
  if (!('problem' in state)) return undefined;
  return { message: state.problem.message, remedy: REMEDIES[state.problem.reason] };
}

export function isRunning({ state }: Download): boolean {
  return state.kind !== 'paused' && state.kind !== 'failed';
}

/** A repo's name stands for any of its quantisations. */
export function answersTo(name: string): (item: { name: string }) => boolean {
  const wanted = name.toLowerCase();
  return (item) => item.name.toLowerCase() === wanted || item.name.toLowerCase().startsWith(`${wanted}:`);
}

class Library {
  inventory = $state.raw<Inventory>();
  downloads = $state.raw<Download[]>([]);
  /** Why the library cannot be read. */
  problem = $state<string>();
  /** The models whose files the hub is being asked for. */
  readonly asking = new SvelteSet<string>();
  /** Why a download did not start. */
  readonly problems = new SvelteMap<string, Problem>();
  /** The bytes that each newer revision would take to download, once the user has asked for them. */
  readonly updates = new SvelteMap<string, number>();

  readonly loaded = $derived(this.inventory !== undefined || this.problem !== undefined);
  /** Embedders too. */
  readonly onDisk = $derived(this.inventory ? [...this.inventory.models, ...this.inventory.embedders] : []);
  readonly usable = $derived(
    this.inventory?.models.filter((model) => model.problem === null && !model.drafter) ?? [],
  );

  /** Takes a model that has just arrived, instead of a toast. */
  onarrive?: Use;

  #use?: Use;
  /** The downloads started here, which may finish between two polls. */
  #awaited: string[] = [];
  #reading = Promise.resolve();
  #timer?: ReturnType<typeof setTimeout>;

  /** Keeps the library current until the returned function is called. */
  watch(use?: Use): () => void {
    this.#use = use;
    // Other programs add and delete models too.
    const refresh = () => void this.refresh();
    addEventListener('focus', refresh);
    refresh();
    return () => {
      removeEventListener('focus', refresh);
      clearTimeout(this.#timer);
    };
  }

  refresh(): Promise<void> {
    return this.#read(true);
  }

  /** The model that makes a download needless. What another program left unfinished in the cache does not. */
  copyOf(name: string, sees: boolean): Model | undefined {
    const isWhole = (model: Model) => {
      // One on a drive that is gone may be fetched again, once there is somewhere to put it.
      if (model.source === 'bezel')
        return model.condition !== 'unavailable' || !this.inventory?.storage.isAvailable;
      return !model.problem && (model.source !== 'huggingFace' || model.sees || !sees);
    };
    return this.onDisk.filter(isWhole).find(answersTo(name));
  }

  isEmbedder(model: Model): boolean {
    return this.inventory?.embedders.includes(model) ?? false;
  }

  /** Starts or resumes a download, or starts one for a model that is on disk. */
  async download(
    name: string,
    command: 'download_model' | 'download_update' | 'repair_model' = 'download_model',
  ): Promise<void> {
    this.problems.delete(name);
    this.asking.add(name);
    try {
      const started = await call(command, { name });
      this.updates.delete(started);
      this.#awaited = [...this.#awaited.filter((other) => other !== started), started];
      await this.#read(command === 'repair_model');
    } catch (error) {
      const problem = problemOf(error);
      if (problem && command === 'download_model') this.problems.set(name, problem);
      else if (problem) report(error);
    } finally {
      this.asking.delete(name);
    }
  }

  /** Waits for a command that changes the library, then shows the change. */
  async after<T>(command: Promise<T>): Promise<T> {
    try {
      return await command;
    } finally {
      await this.refresh();
    }
  }

  /** Asks for a folder or a GGUF file, and returns the models in it. */
  async add(kind: 'folder' | 'file'): Promise<Model[]> {
    const paths = await this.after(call(kind === 'folder' ? 'add_model_folder' : 'add_model_file'));
    return this.usable.filter((model) => paths.includes(model.path));
  }

  /** One read at a time, so that an old answer never replaces a newer one. */
  #read(withInventory: boolean): Promise<void> {
    this.#reading = this.#reading.then(async () => {
      clearTimeout(this.#timer);
      try {
        await this.#update(withInventory);
        this.problem = undefined;
      } catch (error) {
        this.problem = messageOf(error);
      }
      if (this.downloads.some(isRunning)) this.#timer = setTimeout(() => this.#read(false), POLL_MS);
    });
    return this.#reading;
  }

  async #update(withInventory: boolean): Promise<void> {
    const known = [...this.#awaited, ...this.downloads.map(({ name }) => name)];
    const downloads = await call('list_downloads');
    const ended = known.filter((name) => !downloads.some((download) => download.name === name));
    if (withInventory || ended.length > 0) {
      this.inventory = await call('list_models');
      if (this.inventory.notice) toasts.show({ text: this.inventory.notice, error: true, lasting: true });
    }
    this.downloads = downloads;

    const arrived = this.usable.filter(({ name }) => ended.includes(name) && this.#awaited.includes(name));
    this.#awaited = this.#awaited.filter((name) => !ended.includes(name));
    arrived.forEach((model) => this.#announce(model));
  }

  #announce(model: Model): void {
    if (this.onarrive) return this.onarrive(model);
    const use = this.#use;
    toasts.show({
      text: `${model.title} is ready.`,
      action: use && { label: 'Use it', run: () => use(model) },
    });
  }
}

export const library = new Library();
