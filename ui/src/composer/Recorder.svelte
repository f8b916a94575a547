<!-- Records for as long as it is mounted. -->
<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import { onMount } from 'svelte';
  import { call, failureOf, on } from '../api';
  import type { Draft } from '../state/draft.svelte';
  import { clock } from '../words';

  const { draft, onclose }: { draft: Draft; onclose: () => void } = $props();

  const BARS = 80;
  const SILENCE_NOTED_AFTER_SECONDS = 2;

  let heard = $state.raw({ seconds: 0, silent: true });
  let levels = $state.raw<number[]>(Array(BARS).fill(0));

  const end = (keep: boolean) => call('end_recording', { keep });

  function onkeydown(event: KeyboardEvent) {
    if (event.key !== 'Escape' || document.querySelector('dialog')) return;
    event.preventDefault();
    void end(false);
  }

  onMount(() => {
    const mine = draft;
    mine.refusals = [];
    call('record', { chat: mine.chat })
      .catch((error) => (mine.refusals = [failureOf(error)]))
      .finally(onclose);
    const off = on('recording', (event) => {
      heard = event;
      levels = [...levels.slice(1), event.level];
    });
    return () => {
      off();
      // Going to another chat loses nothing.
      void end(true);
    };
  });
</script>

<svelte:document {onkeydown} />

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
