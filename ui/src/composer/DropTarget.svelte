<script lang="ts">
  import ImagePlus from '@lucide/svelte/icons/image-plus';
  import { onMount } from 'svelte';
  import { on, receiveDrop, upload } from '../api';
  import { isMac } from '../system';

  let over = $state(false);
  let entered: EventTarget | null | undefined;

  onMount(() => on('drag', (event) => (over = event.over)));

  /** Elsewhere the shell takes dragged files before the page sees them. */
  const bringsFiles = (event: DragEvent) => isMac() && event.dataTransfer?.types.includes('Files');

  function ondragover(event: DragEvent) {
    if (!bringsFiles(event)) return;
    event.preventDefault();
    over = true;
    entered = event.target;
  }

  /** WebKit does not say where a drag goes next, so only leaving the element that was entered last ends it. */
  function ondragleave(event: DragEvent) {
    if (event.target === entered) over = false;
  }

  async function ondrop(event: DragEvent) {
    const files = bringsFiles(event) ? [...(event.dataTransfer?.files ?? [])] : undefined;
    // Left alone, the webview would go to a dropped address.
    if (files || !(event.target as Element).closest('input, textarea')) event.preventDefault();
    over = false;
    if (!files || (await receiveDrop())) return;
    for (const file of files) await upload(file);
  }
</script>

<svelte:window ondragenter={ondragover} {ondragover} {ondragleave} {ondrop} />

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
