<!-- A thumbnail that opens large. Its size is known before it loads, so nothing jumps. -->
<script lang="ts">
  import ImageOff from '@lucide/svelte/icons/image-off';
  import { type Attached, addressOf, fileRef } from '../api';
  import Viewer from '../pictures/Viewer.svelte';
  import Reader from '../reader/Reader.svelte';

  const { attached, side, square }: { attached: Attached; side: number; square?: boolean } = $props();

  const SMALLEST = 48;

  const { name, file } = $derived(attached);
  const aspect = $derived(square ? 1 : (file.width ?? 1) / (file.height ?? 1));
  const width = $derived(Math.round(Math.max(SMALLEST, side * Math.min(1, aspect))));
  const height = $derived(Math.round(Math.max(SMALLEST, side / Math.max(1, aspect))));

  /** Pages, frames and pieces are several pictures. */
  const isSeveral = $derived(file.pages || file.seconds || file.pieces);

  let large = $state(false);
  let lost = $state(false);
</script>

<button
  type="button"
  class="picture"
  aria-label="Open {name}"
  title={lost ? `${name} is missing` : name}
  disabled={lost}
  style:width="{width}px"
  style:height="{height}px"
  onclick={() => (large = true)}
>
  {#if lost}
    <ImageOff size={20} aria-hidden="true" />
  {:else}
    <img
      class={{ page: file.pages }}
      src={addressOf(file, 'small')}
      alt=""
      draggable="false"
      loading="lazy"
      onerror={() => (lost = true)}
    />
  {/if}
</button>
{#if large && isSeveral}
  <Reader {attached} onclose={() => (large = false)} />
{:else if large}
  <Viewer file={fileRef(attached)} onclose={() => (large = false)} />
{/if}

<style>
  button {
    display: grid;
    flex: none;
    grid-template: 100% / 100%;
    place-items: center;
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: min(12px, 16%);
    background: var(--ground-sunken);
  }

  button:enabled {
    cursor: zoom-in;
  }

  img {
    width: 100%;
    height: 100%;
    object-fit: cover;
  }

  .page {
    object-position: top;
  }
</style>
