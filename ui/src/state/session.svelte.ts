// What belongs to the window as a whole.

import { MediaQuery } from 'svelte/reactivity';
import { type Menu, type Settings, call, isUnwritable } from '../api';
import { report, toasts } from '../components/toasts.svelte';
import { inTurn } from './inTurn';
import { model } from './model.svelte';
import { view } from './view.svelte';

const dark = new MediaQuery('prefers-color-scheme: dark');
const roomy = new MediaQuery('min-width: 720px');

class Session {
  settings = $state.raw() as Settings;
  menus: Menu[] = [];
  dataFolder = '';
  dialog = $state<'settings' | 'models' | 'shortcuts'>();
  /** Follows the window's width, until the user says otherwise. */
  sidebar = $derived(roomy.current);

  readonly theme = $derived(this.settings?.theme ?? (dark.current ? 'dark' : 'light'));

  #inTurn = inTurn();

  async start(): Promise<void> {
    const start = await call('start');
    ({ settings: this.settings, menus: this.menus, dataFolder: this.dataFolder } = start);
    if (start.notice) toasts.show({ text: start.notice, error: true, lasting: true });
    model.begin(start.model);
    await view.retry(start.place);
  }

  change(changes: Partial<Settings>): Promise<void> {
    return this.#inTurn(async () => {
      const settings = { ...this.settings, ...changes };
      try {
        await call('save_settings', { settings });
      } catch (error) {
        if (!isUnwritable(error)) throw error;
        report(error);
      }
      this.settings = settings;
    });
  }
}

export const session = new Session();
