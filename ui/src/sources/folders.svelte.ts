// The folders of a chat or a project, and those that have been dropped and wait for a choice.

import { type AppEvent, type FolderInfo, type FolderUse, call, on } from '../api';
import { inTurn } from '../state/inTurn';

export class FolderList {
  all = $state.raw<FolderInfo[]>([]);
  #inTurn = inTurn();
  #isWaiting = false;

  /** Keeps it current until the returned function is called. */
  follow(chat: number): () => void {
    const refresh = () => {
      // Indexing may tell of its progress faster than that can be read.
      if (this.#isWaiting) return;
      this.#isWaiting = true;
      void this.#inTurn(async () => {
        this.#isWaiting = false;
        this.all = await call('folders', { chat });
      });
    };
    refresh();
    return on('foldersChanged', refresh);
  }
}

class Dropped {
  waiting = $state.raw<Extract<AppEvent, { type: 'foldersDropped' | 'manyFiles' }>>();

  async take(choice: FolderUse): Promise<void> {
    const chat = this.waiting?.chat;
    this.waiting = undefined;
    if (chat !== undefined) await call('take_dropped_folders', { chat, choice });
  }
}

export const dropped = new Dropped();

on('foldersDropped', (event) => (dropped.waiting = event));
on('manyFiles', (event) => (dropped.waiting = event));
