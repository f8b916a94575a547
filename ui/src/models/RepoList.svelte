<!-- The repos that a search found. -->
<script lang="ts">
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import type { Repo } from '../api';
  import { count } from '../words';
  import ModelList from './ModelList.svelte';

  const { repos, onchoose }: { repos: Repo[]; onchoose: (name: string) => void } = $props();
</script>

{#if repos.length === 0}
  <p class="soft" role="status">No model that Bezel can run has those words in its name.</p>
{:else}
  <ModelList label="Found on Hugging Face">
    {#each repos as { name, downloads, gated } (name)}
      <li>
        <button onclick={() => onchoose(name)}>
          <span class="name">{name}</span>
          {#if gated}<span class="badge">Gated</span>{/if}
          <span class="soft small">{count(downloads, 'download')}</span>
          <ChevronRight size={15} color="var(--text-soft)" aria-hidden="true" />
        </button>
      </li>
    {/each}
  </ModelList>
{/if}

<style>
  button {
    display: flex;
    align-items: center;
    gap: 8px;
    width: 100%;
    padding: 9px 10px 9px 14px;
    border-radius: 11px;
    text-align: start;
  }

  button:hover {
    background: var(--hover);
  }

  .name {
    flex: 1;
    overflow-wrap: anywhere;
  }
</style>
