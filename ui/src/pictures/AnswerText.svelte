<!-- An answer's words, with the pictures that it points at in place of its lists of boxes. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { type Pointing, call } from '../api';
  import Fold from '../chat/Fold.svelte';
  import Markdown from '../markdown/Markdown.svelte';
  import { inTurn } from '../state/inTurn';
  import MarkedPicture from './MarkedPicture.svelte';

  interface Props {
    message: number;
    text: string;
    ongoing: boolean;
    words?: Snippet<[string]>;
  }

  const { message, text, ongoing, words }: Props = $props();

  const next = inTurn();

  let pointing = $state.raw<Pointing>();
  let guess = $state(0);

  const mayPoint = $derived(text.includes('box_2d'));

  $effect(() => {
    const asked = { answer: message, text, guess };
    if (!mayPoint) return;
    let isStale = false;
    void next(async () => {
      // Where it fails, the text is shown as it is.
      if (!isStale) pointing = await call('pointing', asked).catch(() => undefined);
    });
    return () => (isStale = true);
  });
</script>

{#if !mayPoint || !pointing?.segments.some(({ marks }) => marks.length > 0)}
  <Markdown {text} {words} />
{:else}
  {#each pointing.segments as { source, marks, rest }, index (index)}
    {#if marks.length === 0}
      <Markdown text={source} {words} />
    {:else}
      {#each new Set(marks.map(({ view }) => view)) as number (number)}
        {const view = $derived(pointing.views[number])}
        {#if view}<MarkedPicture {view} marks={marks.filter((mark) => mark.view === number)} />{/if}
      {/each}
      {#if pointing.choices.length > 0}
        <label class="soft small">
          The model did not say which picture it meant.
          <select class="field" bind:value={guess}>
            {#each pointing.choices as name, value (value)}<option {value}>{name}</option>{/each}
          </select>
        </label>
      {/if}
      {#if rest && !ongoing}<p class="verbatim selectable">{rest}</p>{/if}
      <div class="json">
        <Fold label="JSON" startsOpen={false}><p class="verbatim selectable">{source.trim()}</p></Fold>
      </div>
    {/if}
  {/each}
{/if}

<style>
  .verbatim {
    font-family: var(--font-code);
    font-size: calc(var(--size-small) * var(--text-scale));
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }

  .json {
    font-size: var(--size-control);
  }

  select {
    max-width: 100%;
  }
</style>
