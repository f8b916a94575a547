<!-- A file as the model is given it. -->
<script lang="ts">
  import ChevronDown from '@lucide/svelte/icons/chevron-down';
  import ChevronUp from '@lucide/svelte/icons/chevron-up';
  import { type Snippet, onMount } from 'svelte';
  import { type Attached, type ReadFile, call, fileRef, messageOf, urlOf } from '../api';
  import CopyButton from '../components/CopyButton.svelte';
  import IconButton from '../components/IconButton.svelte';
  import Notice from '../components/Notice.svelte';
  import Spinner from '../components/Spinner.svelte';
  import { clock } from '../words';
  import { MOST_MATCHES, blocksOf, matchesOf, textOf } from './blocks';
  import TextBlock from './TextBlock.svelte';

  /** `children` go in its bar. Without them it is only looked at, and takes no focus. */
  const { attached, children }: { attached: Attached; children?: Snippet } = $props();

  let read = $state.raw<ReadFile>();
  let failure = $state<string>();
  let query = $state('');
  let place = $state(0);

  const blocks = $derived(read ? blocksOf(read) : []);
  const hasText = $derived(blocks.some((block) => block.type === 'text'));
  const matches = $derived(matchesOf(blocks, query));
  const tally = $derived(`${place + 1} of ${matches.length}${matches.length === MOST_MATCHES ? '+' : ''}`);

  function step(by: number) {
    if (matches.length > 0) place = (place + by + matches.length) % matches.length;
  }

  function onkeydown(event: KeyboardEvent) {
    if (event.key !== 'Enter' || event.isComposing) return;
    event.preventDefault();
    step(event.shiftKey ? -1 : 1);
  }

  onMount(async () => {
    try {
      read = await call('read_file', { file: fileRef(attached) });
    } catch (error) {
      failure = messageOf(error);
    }
  });
</script>

<div class="reader">
  <div class="bar">
    <span class="about soft">As the model gets it</span>
    {@render children?.()}
    {#if hasText}
      <span class="soft small" role="status">
        {#if query.trim()}{matches.length > 0 ? tally : 'No match'}{/if}
      </span>
      <input
        class="field"
        aria-label="Find in this file"
        placeholder="Find"
        bind:value={query}
        oninput={() => (place = 0)}
        {onkeydown}
        {@attach (field) => children && field.focus()}
      />
      <IconButton icon={ChevronUp} label="Previous match" small onclick={() => step(-1)} />
      <IconButton icon={ChevronDown} label="Next match" small onclick={() => step(1)} />
      <CopyButton text={textOf(blocks)} label="Copy the text" />
    {/if}
  </div>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
  <div class="read" role="document" aria-label="What was read" tabindex="0">
    {#if failure}
      <Notice kind="error">{failure}</Notice>
    {:else if !read}
      <p class="waiting soft"><Spinner /> Reading {attached.name}…</p>
    {:else if read.notes.length > 0}
      <Notice kind="warning">{read.notes.join(' ')}</Notice>
    {/if}
    {#each blocks as block, index (index)}
      {#if block.type === 'label'}
        <h3 class="soft small" dir="auto">{block.text}</h3>
      {:else if block.type === 'text'}
        <TextBlock
          text={block.text}
          matches={matches.filter((match) => match.block === index)}
          current={matches[place]}
        />
      {:else if block.type === 'picture'}
        <img
          src={urlOf(block.address)}
          alt="Part of {attached.name}"
          width={block.width}
          height={block.height}
          loading="lazy"
          draggable="false"
        />
      {:else}
        <Notice>The model is given the recording itself: {block.name}, {clock(block.seconds)}.</Notice>
      {/if}
    {/each}
  </div>
</div>

<style>
  .reader {
    display: flex;
    flex-direction: column;
    gap: 10px;
    flex: 1;
    min-width: 0;
    min-height: 0;
  }

  .bar,
  .waiting {
    display: flex;
    align-items: center;
    gap: 6px;
  }

  .about {
    flex: 1;
  }

  .read {
    flex: 1;
    overflow-y: auto;
    font-size: var(--size-reading);
  }

  h3 {
    margin: 14px 0 6px;
    padding-bottom: 3px;
    border-bottom: 1px solid var(--line);
    font-weight: 600;
  }

  img {
    display: block;
    max-width: min(100%, 640px);
    height: auto;
    margin: 8px 0;
    border: 1px solid var(--line);
  }
</style>
