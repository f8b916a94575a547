<!-- A file's name on its card. A click anywhere on the card shows what was read. -->
<script lang="ts">
  import type { Attached } from '../api';
  import Reader from './Reader.svelte';

  const { attached }: { attached: Attached } = $props();

  let isOpen = $state(false);
</script>

<button
  type="button"
  class="clipped"
  aria-label="Show what was read of {attached.name}"
  title={attached.name}
  onclick={() => (isOpen = true)}
>
  <bdi>{attached.name}</bdi>
</button>
{#if isOpen}<Reader {attached} onclose={() => (isOpen = false)} />{/if}

<style>
  button {
    border-radius: 4px;
    text-align: start;
  }

  button::after {
    position: absolute;
    inset: 0;
    content: '';
  }

  /* The card's own controls lie above it. */
  :global(.card:has(> .about)) {
    position: relative;
  }

  :global(.card:has(> .about) :is(button:not(.clipped), input, [title]:not(.clipped))) {
    position: relative;
    z-index: 1;
  }
</style>
