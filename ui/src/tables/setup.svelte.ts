// The table that is being set up. What has been entered outlasts its dialog.

import { type Column, type TableFiles, call } from '../api';
import { dropped } from '../sources/folders.svelte';
import type { Conversation } from '../state/conversation.svelte';

export interface Subject {
  conversation: Conversation;
  files: TableFiles;
  count: number;
}

/** A column whose choices are as they are typed. */
export type TypedColumn = Omit<Column, 'choices'> & { choices: string };

export const blankColumn = (): TypedColumn => ({ name: '', kind: 'text', choices: '' });

class TableSetup {
  subject = $state.raw<Subject>();
  typed = $state<TypedColumn[]>([blankColumn()]);
  /** The question of a table that is being edited. A new one's is the chat's draft. */
  editedText = $state('');

  /** Those that have been begun. */
  readonly columns = $derived(
    this.typed
      .filter(({ name, choices }) => name.trim() || choices.trim())
      .map(({ name, kind, choices }): Column => {
        const listed = choices.split(/[,，、]/).map((choice) => choice.trim());
        return { name: name.trim(), kind, choices: kind === 'choice' ? listed.filter(Boolean) : [] };
      }),
  );

  #edited?: number;

  open(conversation: Conversation, files: TableFiles, count: number): void {
    this.subject = { conversation, files, count };
  }

  async openForAFolder(conversation: Conversation): Promise<void> {
    const count = await call('pick_table_folder');
    if (count === null) return;
    // This folder has taken the place of any that was dropped.
    dropped.waiting = undefined;
    this.open(conversation, 'dropped', count);
  }

  /** `table` is the question of its first row. */
  edit(conversation: Conversation, table: number, count: number, text: string, columns: Column[]): void {
    if (this.#edited !== table) {
      [this.#edited, this.editedText] = [table, text];
      this.use(columns);
    }
    this.open(conversation, { table }, count);
  }

  use(columns: Column[]): void {
    this.typed = columns.map((column) => ({ ...column, choices: column.choices.join(', ') }));
    if (this.typed.length === 0) this.typed.push(blankColumn());
  }

  close(isSent = false): void {
    if (isSent || typeof this.subject?.files === 'string') this.#edited = undefined;
    this.subject = undefined;
  }
}

export const tableSetup = new TableSetup();
