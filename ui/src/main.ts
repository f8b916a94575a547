import './styles/tokens.css';
import './styles/base.css';
import './styles/controls.css';

import { mount } from 'svelte';
import { connect, on } from './api';
import App from './App.svelte';
import { report } from './components/toasts.svelte';
import { session } from './state/session.svelte';

addEventListener('unhandledrejection', (event) => report(event.reason));
on('failed', ({ failure }) => report(failure));

await connect();
await session.start();
mount(App, { target: document.body });
