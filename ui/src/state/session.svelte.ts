// What belongs to the window as a whole.

import { MediaQuery } from 'svelte/reactivity';
import { type Menu, type Place, type Settings, call, isUnwritable, on } from '../api';
import { report, toasts } from '../components/toasts.svelte';
import { inTurn } from './inTurn';
import { model } from './model.svelte';
import { tools } from './tools.svelte';
import { view } from './view.svelte';

const dark = new MediaQuery('prefers-color-scheme: dark');
const roomy = new MediaQuery('min-width: 720px');

class Session {
  settings = $state.raw() as Settings;
  menus: Menu[] = [];
  dataFolder = '';
  dialog = $state<'settings' | 'models' | 'shortcuts' | 'tools' | 'servers'>();

  readonly theme = $derived(this.settings?.theme ?? (dark.current ? 'dark' : 'light'));

  #inTurn = inTurn();
  #sidebar = $state<boolean | null>(null);

  /** Follows the window's width, unless the user has said otherwise. */
  get sidebar(): boolean {
    return this.#sidebar ?? roomy.current;
  }

  set sidebar(shown: boolean) {
    if (shown === this.sidebar) return;
    this.#sidebar = shown === roomy.current ? null : shown;
    // The app holds what the disk refuses.
    void this.#inTurn(() => call('keep_sidebar', { shown: this.#sidebar })).catch(
      (error) => isUnwritable(error) || report(error),
    );
  }

  async start(place?: Place): Promise<void> {
    const [start] = await Promise.all([call('start'), tools.refresh(), call('ask_about_dropped_folders')]);
    ({ settings: this.settings, menus: this.menus, dataFolder: this.dataFolder } = start);
    this.#sidebar = start.sidebar;
    if (start.notice) toasts.show({ text: start.notice, error: true, lasting: true });
    model.begin(start.model);
    await view.retry(place ?? start.place);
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

on('settingsChanged', ({ settings }) => (session.settings = settings));
