import { start } from '../start';
import { call, on } from '../api';
import { report } from '../components/toasts.svelte';
import { quick } from './quick.svelte';
import QuickAsk from './QuickAsk.svelte';

// The main window shows a failure that all windows are told of. Here it would greet the next question.
on('failed', ({ failure }) => quick.isShown && report(failure));

await start(QuickAsk, async () => ({ chat: await call('new_quick_chat') }));
