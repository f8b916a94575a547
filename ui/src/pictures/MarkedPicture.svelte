<!-- A picture with an answer's boxes, and the list of their labels. -->
<script lang="ts">
  import Copy from '@lucide/svelte/icons/copy';
  import Download from '@lucide/svelte/icons/download';
  import { type Mark, type ShownView, call, urlOf } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import { arrowKeys } from '../components/keys';
  import { toasts } from '../components/toasts.svelte';
  import { colourOf, whereIs } from './boxes';
  import Boxes from './Boxes.svelte';
  import Viewer from './Viewer.svelte';

  const { view, marks }: { view: ShownView; marks: Mark[] } = $props();

  const TALLEST_PX = 340;
  const WIDEST_PX = 480;
  /** A long screenshot scrolls, and does not become a sliver. */
  const NARROWEST_PX = 200;

  const width = $derived(
    Math.min(WIDEST_PX, Math.max(NARROWEST_PX, (TALLEST_PX * view.width) / view.height)),
  );
  const name = $derived([view.of.file.name, view.label].filter(Boolean).join(', '));

  let lit = $state<number>();
  let isLarge = $state(false);
  let scroller = $state<HTMLElement>();

  function light(index: number) {
    lit = index;
    const [, top = 0, , bottom = 0] = marks[index]?.area ?? [];
    scroller?.scrollTo({ top: ((top + bottom) / 2) * scroller.scrollHeight - scroller.clientHeight / 2 });
  }

  async function copy() {
    await call('copy_marked', { view: view.of, marks });
    toasts.show({ text: 'Copied the marked picture.' });
  }

  async function save() {
    const path = await call('save_marked', { view: view.of, marks });
    if (path) toasts.show({ text: `Saved as ${path}` });
  }
</script>

<div class="marked">
  <div class="scrolling" style:width="{width}px" style:max-height="{TALLEST_PX + 2}px" bind:this={scroller}>
    <div class="frame" style:aspect-ratio="{view.width} / {view.height}">
      <button aria-label="Open {name} with its boxes" onclick={() => (isLarge = true)}>
        <img src={urlOf(`${view.address}-fitting`)} alt="" draggable="false" loading="lazy" />
      </button>
      <Boxes {marks} {lit} />
    </div>
  </div>
  <div class="side">
    {#if view.label}<p class="soft small">{view.label}</p>{/if}
    <ul aria-label="Found in {name}" {@attach arrowKeys('button')}>
      {#each marks as mark, index (index)}
        <li>
          <button
            aria-label="{mark.label || 'Box'}, {whereIs(mark)}"
            onmouseenter={() => light(index)}
            onfocus={() => light(index)}
            onmouseleave={() => (lit = undefined)}
            onblur={() => (lit = undefined)}
            onclick={() => (isLarge = true)}
          >
            <span class="swatch" style:background={colourOf(mark, marks)}></span>
            <bdi>{mark.label || 'Box'}</bdi>
          </button>
        </li>
      {/each}
    </ul>
    <div class="buttons">
      <IconButton icon={Copy} label="Copy the marked picture" small onclick={copy} />
      <IconButton icon={Download} label="Save the marked picture…" small onclick={save} />
    </div>
  </div>
</div>
{#if isLarge}<Viewer
    file={view.of.file}
    number={view.of.number}
    {marks}
    onclose={() => (isLarge = false)}
  />{/if}

<style>
  .marked {
    display: flex;
    align-items: start;
    gap: 8px;
    margin: 8px 0 4px;
    font-size: calc(var(--size-control) * var(--text-scale));
  }

  .scrolling {
    min-width: 0;
    overflow: hidden auto;
    border: 1px solid var(--line);
    border-radius: var(--radius);
  }

  .frame {
    position: relative;
    overflow: hidden;
  }

  .frame button,
  img {
    position: absolute;
    inset: 0;
    width: 100%;
    height: 100%;
    outline-offset: -2px;
    cursor: zoom-in;
  }

  .side {
    flex: 1 0 110px;
    min-width: 0;
  }

  ul {
    max-height: 300px;
    padding: 0;
    overflow-y: auto;
    list-style: none;
  }

  li button {
    display: flex;
    align-items: baseline;
    gap: 7px;
    width: 100%;
    padding: 3px 7px;
    border-radius: 6px;
    outline-offset: -2px;
    text-align: start;
    overflow-wrap: anywhere;
  }

  li button:hover {
    background: var(--hover);
  }

  .swatch {
    flex: none;
    width: 10px;
    height: 10px;
    border-radius: 3px;
  }

  .buttons {
    display: flex;
  }
</style>
