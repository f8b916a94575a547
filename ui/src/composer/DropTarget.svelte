<script lang="ts">
  import ImagePlus from '@lucide/svelte/icons/image-plus';
  import { onMount } from 'svelte';
  import { on } from '../api';

  let over = $state(false);

  onMount(() => on('drag', (event) => (over = event.over)));

  /** The app takes dropped files itself. Left alone, the webview would go to a dropped address. */
  function ondrop(event: DragEvent) {
    if (!(event.target as Element).closest('input, textarea')) event.preventDefault();
    over = false;
  }
</script>

<svelte:window {ondrop} />

{#if over}
  <div class="drop-target">
    <ImagePlus size={40} strokeWidth={1.5} aria-hidden="true" />
    Drop to attach
  </div>
{/if}

<style>
  .drop-target {
    position: fixed;
    z-index: 2;
    inset: 10px;
    display: grid;
    place-content: center;
    justify-items: center;
    gap: 10px;
    border: 2px dashed var(--accent);
    border-radius: var(--radius-large);
    background: color-mix(in srgb, var(--accent-soft) 94%, transparent);
    color: var(--accent);
    font-size: 18px;
    font-weight: 600;
    pointer-events: none;
  }
</style>
