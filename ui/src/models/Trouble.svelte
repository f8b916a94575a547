<!-- Why the hub did not deliver, and what can be done about it. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { call } from '../api';
  import Notice from '../components/Notice.svelte';
  import ConnectionRows from './ConnectionRows.svelte';
  import { type Problem, library } from './library.svelte';
  import TokenForm from './TokenForm.svelte';

  interface Props {
    problem: Problem;
    /** A warning is one that Bezel waits out unaided. */
    kind?: 'warning' | 'error';
    onretry?: () => void;
    /** More buttons. */
    waysOut?: Snippet;
  }

  const { problem, kind = 'error', onretry, waysOut }: Props = $props();

  let isOpen = $state(false);

  async function changeFolder(): Promise<void> {
    const folder = () => library.inventory?.storage.downloadFolder;
    const before = folder();
    await library.after(call('choose_download_folder'));
    if (folder() !== before) onretry?.();
  }
</script>

<div class="trouble" {@attach (it) => void (kind === 'error' && it.scrollIntoView({ block: 'nearest' }))}>
  <Notice {kind}>{problem.message}</Notice>
  {#if waysOut || problem.remedy}
    <div class="ways">
      {@render waysOut?.()}
      {#if problem.remedy === 'folder'}
        <button class="button" onclick={changeFolder}>Choose another folder…</button>
      {:else if problem.remedy}
        <button class="button" aria-expanded={isOpen} onclick={() => (isOpen = !isOpen)}>
          {problem.remedy === 'token' ? 'Add an access token…' : 'Use a proxy or mirror…'}
        </button>
      {/if}
    </div>
  {/if}
  {#if isOpen && problem.remedy === 'token'}
    <TokenForm focused onsave={onretry} />
  {:else if isOpen && problem.remedy === 'connection'}
    <div><ConnectionRows /></div>
  {/if}
</div>

<style>
  .trouble {
    display: flex;
    flex-direction: column;
    gap: 8px;
    scroll-margin: 24px;
  }

  .ways {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
  }
</style>
