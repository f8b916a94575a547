<!-- Above the composer: the folders that the chat is answered from. -->
<script lang="ts">
  import FolderSearch from '@lucide/svelte/icons/folder-search';
  import Dialog from '../components/Dialog.svelte';
  import Spinner from '../components/Spinner.svelte';
  import { focusComposer } from '../composer/focus';
  import { presets } from '../state/presets.svelte';
  import FolderDetails from './FolderDetails.svelte';
  import { FolderList } from './folders.svelte';
  import { stateOf, workOn } from './words';

  const { chat }: { chat: number } = $props();

  const folders = new FolderList();
  let openId = $state<number>();
  const open = $derived(folders.all.find(({ id }) => id === openId));

  function onclose() {
    openId = undefined;
    setTimeout(focusComposer);
  }

  $effect(() => {
    // The chat may have moved to another project.
    void presets.setup;
    return folders.follow(chat);
  });
</script>

{#if folders.all.length > 0}
  <ul class="folders" aria-label="Folders">
    {#each folders.all as folder (folder.id)}
      <li>
        <button title={folder.path} aria-haspopup="dialog" onclick={() => (openId = folder.id)}>
          {#if workOn(folder) && !folder.isPaused && !folder.failure}<Spinner />{:else}
            <FolderSearch size={15} color="var(--accent)" aria-hidden="true" />
          {/if}
          <bdi class="clipped">{folder.name}</bdi>
          <span class={['clipped small', folder.failure ? 'failed' : 'soft']}>{stateOf(folder)}</span>
        </button>
      </li>
    {/each}
  </ul>
{/if}
{#if open}
  <Dialog title={open.name} {onclose}><FolderDetails folder={open} onremove={onclose} /></Dialog>
{/if}

<style>
  ul {
    display: flex;
    flex: none;
    flex-wrap: wrap;
    gap: 6px;
    max-height: 76px;
    padding: 10px 12px 2px;
    overflow-y: auto;
    list-style: none;
  }

  li {
    max-width: 100%;
  }

  button {
    display: flex;
    align-items: center;
    gap: 7px;
    max-width: 100%;
    height: 28px;
    padding: 0 11px 0 9px;
    border-radius: 99px;
    background: var(--ground-sunken);
    font-variant-numeric: tabular-nums;
  }

  button:hover {
    background: var(--selected);
  }

  .failed {
    color: var(--warning);
  }
</style>
