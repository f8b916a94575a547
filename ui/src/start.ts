import './styles/tokens.css';
import './styles/base.css';
import './styles/controls.css';

import { type Component, mount, tick } from 'svelte';
import { type Place, connect, sayReady } from './api';
import { report } from './components/toasts.svelte';
import { session } from './state/session.svelte';

/** Starts a window that shows chats. Without `place` it opens where the app says. */
export async function start(page: Component, place?: () => Promise<Place>): Promise<void> {
  addEventListener('unhandledrejection', (event) => report(event.reason));
  await connect();
  await session.start(await place?.());
  mount(page, { target: document.body });
  await tick();
  await sayReady();
}
