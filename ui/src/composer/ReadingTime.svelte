<!-- Under a chip: how long the model will take over its file, if that is long. -->
<script lang="ts">
  import { type Attached, call } from '../api';
  import { model } from '../state/model.svelte';
  import { roughly } from '../words';

  const { chat, attached }: { chat: number; attached: Attached } = $props();

  const FEWEST_SECONDS = 10;

  // Equal values stop here, so the file is not counted again when another is added.
  const attachment = $derived(attached.id);
  const detail = $derived(attached.detail);

  let seconds = $state<number | null>(null);

  $effect(() => {
    void detail;
    seconds = null;
    if (!model.ready) return;
    let isLatest = true;
    // Whatever is wrong with the file, the meter says.
    const estimate = call('reading_time', { chat, attachment }).catch(() => null);
    void estimate.then((answer) => isLatest && (seconds = answer));
    return () => (isLatest = false);
  });
</script>

{#if seconds !== null && seconds >= FEWEST_SECONDS}
  <p class="reading-time soft small">Takes {roughly(seconds)} to read</p>
{/if}

<style>
  p {
    padding: 2px 12px 0;
  }
</style>
