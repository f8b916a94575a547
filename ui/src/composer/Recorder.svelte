<!-- Records for as long as it is mounted. -->
<script lang="ts" module>
  import { call } from '../api';
  import { type Toast, toasts } from '../components/toasts.svelte';

  let offer: Toast | undefined;

  /** The app keeps only the latest recording that was discarded, so an earlier offer goes. */
  function offerUndo() {
    const earlier = offer;
    const toast: Toast = {
      text: 'Discarded the recording.',
      action: { label: 'Undo', run: () => call('restore_recording') },
      onexpire: () => offer === toast && call('purge_recording'),
    };
    offer = toast;
    if (earlier) toasts.dismiss(earlier);
    toasts.show(toast);
  }
</script>

<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import { onMount } from 'svelte';
  import { failureOf, on } from '../api';
  import type { Draft } from '../state/draft.svelte';
  import { clock } from '../words';

  const { draft, onclose }: { draft: Draft; onclose: () => void } = $props();

  const BARS = 80;
  const SILENCE_NOTED_AFTER_SECONDS = 2;

  let heard = $state.raw({ seconds: 0, silent: true });
  let levels = $state.raw<number[]>(Array(BARS).fill(0));

  /** The first choice counts. */
  let keeps: boolean | undefined;

  export function end(keep: boolean) {
    keeps ??= keep;
    void call('end_recording', { keep: keeps });
  }

  onMount(() => {
    const mine = draft;
    mine.refusals = [];
    call('record', { chat: mine.chat })
      .then(() => keeps === false && offerUndo())
      .catch((error) => mine.refuse(failureOf(error)))
      .finally(onclose);
    const off = on('recording', (event) => {
      heard = event;
      levels = [...levels.slice(1), event.level];
    });
    return () => {
      off();
      // Going to another chat loses nothing.
      end(true);
    };
  });
</script>

<div class="recorder" role="group" aria-label="Recording">
  <span class="dot"></span>
  <span role="timer">{clock(Math.floor(heard.seconds))}</span>
  {#if heard.silent && heard.seconds > SILENCE_NOTED_AFTER_SECONDS}
    <span class="levels clipped" role="status">No sound yet. Is the microphone muted?</span>
  {:else}
    <span
      class="levels"
      role="meter"
      aria-label="Level"
      aria-valuenow={Math.round(100 * (levels.at(-1) ?? 0))}
    >
      {#each levels as level, index (index)}<i style:height="{Math.min(1, Math.sqrt(level)) * 100}%"
        ></i>{/each}
    </span>
  {/if}
  <button class="button quiet" onclick={() => end(false)}>Cancel</button>
  <button class="button primary" onclick={() => end(true)} {@attach (button) => button.focus()}>
    <Check size={15} aria-hidden="true" />Done
  </button>
</div>

<style>
  .recorder {
    display: flex;
    align-items: center;
    gap: 8px;
    height: 44px;
    padding: 4px 10px 8px 16px;
    font-variant-numeric: tabular-nums;
  }

  .dot {
    flex: none;
    width: 9px;
    height: 9px;
    border-radius: 50%;
    background: var(--danger);
  }

  .levels {
    display: flex;
    flex: 1;
    align-items: center;
    justify-content: flex-end;
    gap: 3px;
    height: 26px;
    overflow: hidden;
    color: var(--warning);
  }

  i {
    flex: 1 0 3px;
    min-height: 2px;
    border-radius: 2px;
    background: var(--accent);
  }
</style>
