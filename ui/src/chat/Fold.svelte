<!-- A part of an answer that folds away under one line. -->
<script lang="ts">
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import type { Snippet } from 'svelte';
  import Spinner from '../components/Spinner.svelte';

  interface Props {
    label: string;
    /** It is still being written. */
    ongoing?: boolean;
    /** Whether it is open, unless the reader says otherwise. */
    startsOpen: boolean;
    children: Snippet;
  }

  const { label, ongoing, startsOpen, children }: Props = $props();

  let chosen = $state<boolean>();
  const open = $derived(chosen ?? startsOpen);
</script>

<div class="fold soft">
  <button aria-expanded={open} onclick={() => (chosen = !open)}>
    {#if ongoing}<Spinner />{/if}
    <bdi class="clipped">{label}</bdi>
    <span class={['arrow', { open }]}><ChevronRight size={14} aria-hidden="true" /></span>
  </button>
  {#if open}<div class="text">{@render children()}</div>{/if}
</div>

<style>
  .fold {
    margin-bottom: 6px;
  }

  button {
    display: flex;
    align-items: center;
    gap: 6px;
    max-width: 100%;
    height: 26px;
    border-radius: 4px;
    font-variant-numeric: tabular-nums;
  }

  button:hover {
    color: var(--text);
  }

  .arrow {
    display: flex;
  }

  .open {
    rotate: 90deg;
  }

  .text {
    margin: 4px 0 10px;
    padding-inline-start: 14px;
    border-inline-start: 2px solid var(--line);
    font-size: calc(var(--size-control) * var(--text-scale));
  }
</style>
