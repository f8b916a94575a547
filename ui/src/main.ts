import { start } from './start';
import { on } from './api';
import App from './App.svelte';
import { report } from './components/toasts.svelte';
import { view } from './state/view.svelte';

on('failed', ({ failure }) => report(failure));
on('showChat', ({ chat }) => view.open({ chat }));

await start(App);
