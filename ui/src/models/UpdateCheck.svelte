<!-- Asks the hub about each model that Bezel downloaded. Nothing else ever does. -->
<script lang="ts">
  import { onMount } from 'svelte';
  import { type Model, call } from '../api';
  import { report, toasts } from '../components/toasts.svelte';
  import { library, problemOf } from './library.svelte';

  const { models }: { models: Model[] } = $props();

  const CURRENT = { text: 'Every model that Bezel downloaded is up to date.' };

  let asking = $state<string>();

  async function check(): Promise<void> {
    let isCurrent = true;
    toasts.dismiss(CURRENT);
    library.updates.clear();
    for (const { name } of models) {
      asking = name;
      try {
        const update = await call('check_for_update', { name });
        if (update) library.updates.set(name, update.downloadBytes);
        isCurrent &&= !update;
      } catch (error) {
        isCurrent = false;
        const problem = problemOf(error);
        if (problem) report(error);
        // The rest would fail alike.
        if (!problem || problem.remedy === 'connection') break;
      }
    }
    asking = undefined;
    if (isCurrent) toasts.show(CURRENT);
  }

  function stop(): void {
    if (asking) void call('stop_look_up', { name: asking });
  }

  onMount(() => stop);
</script>

<!-- The second half of a double click must not undo the first. -->
<button class="button" onclick={(event) => event.detail < 2 && (asking ? stop() : check())}>
  {asking ? 'Stop checking' : 'Check for updates'}
</button>

<style>
  button {
    min-width: 150px;
    margin-inline-start: auto;
  }
</style>
