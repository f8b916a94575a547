// The model in use.

import { type CurrentModel, type Model, call, on } from '../api';

class ModelInUse {
  /** `undefined` until the app has said, and `null` if none is chosen. */
  current = $state.raw<CurrentModel | null>();

  readonly state = $derived(this.current?.state);
  readonly ready = $derived(this.state?.kind === 'ready' ? this.state : undefined);
  readonly coming = $derived(this.state?.kind === 'loading' || this.state?.kind === 'downloading');

  /** An event that came first is the newer. */
  begin(current: CurrentModel | null): void {
    if (this.current === undefined) this.current = current;
  }

  async use({ name }: Model): Promise<void> {
    await call('choose_model', { name });
  }

  /** Loads the model if need be, and resolves once that has succeeded, failed or been stopped. */
  async ensureLoaded(): Promise<void> {
    if (!this.current || this.ready) return;
    const ended = new Promise<void>((resolve) => {
      const off = on('model', () => {
        if (this.coming) return;
        off();
        resolve();
      });
    });
    if (!this.coming) await call('load_model');
    await ended;
  }
}

export const model = new ModelInUse();

on('model', (event) => (model.current = event.model));
