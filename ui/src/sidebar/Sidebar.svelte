<script lang="ts">
  import SearchIcon from '@lucide/svelte/icons/search';
  import SettingsIcon from '@lucide/svelte/icons/settings';
  import SquarePen from '@lucide/svelte/icons/square-pen';
  import X from '@lucide/svelte/icons/x';
  import Boxes from '@lucide/svelte/icons/boxes';
  import { actions } from '../actions';
  import IconButton from '../components/IconButton.svelte';
  import { arrowKeys, isComposing, isSubmit } from '../components/keys';
  import DownloadStatus from '../models/DownloadStatus.svelte';
  import ChatList from './ChatList.svelte';
  import SearchResults from './SearchResults.svelte';
  import { selection } from './selection.svelte';
  import SelectionBar from './SelectionBar.svelte';

  let query = $state('');
  let results = $state<SearchResults>();

  function onkeydown(event: KeyboardEvent) {
    if (isSubmit(event)) {
      event.preventDefault();
      void results?.openFirst();
    } else if (event.key === 'Escape' && query && !isComposing(event)) {
      event.preventDefault();
      query = '';
    }
  }
</script>

<nav aria-label="Chats" {@attach arrowKeys('#search, .entry')}>
  <div class="top">
    <div class="search">
      <SearchIcon size={15} aria-hidden="true" />
      <input
        id="search"
        aria-label="Search chats"
        placeholder="Search"
        dir="auto"
        autocomplete="off"
        spellcheck="false"
        bind:value={query}
        {onkeydown}
      />
      {#if query}<IconButton icon={X} label="Clear search" small onclick={() => (query = '')} />{/if}
    </div>
    <IconButton icon={SquarePen} label="New chat" onclick={actions.newChat} />
  </div>
  <div class="list">
    {#if query.trim()}<SearchResults bind:this={results} {query} />{:else}<ChatList />{/if}
  </div>
  {#if selection.chats.length > 0 && !query.trim()}<SelectionBar />{/if}
  <div class="foot">
    <DownloadStatus onclick={actions.models} />
    <div class="places">
      <button class="button quiet" onclick={actions.models}>
        <Boxes size={16} aria-hidden="true" />Models
      </button>
      <button class="button quiet" onclick={actions.settings}>
        <SettingsIcon size={16} aria-hidden="true" />Settings
      </button>
    </div>
  </div>
</nav>

<style>
  nav {
    display: flex;
    flex: none;
    flex-direction: column;
    width: clamp(220px, 22vw, 272px);
    border-inline-end: 1px solid var(--line);
    background: var(--ground-side);
  }

  .top {
    display: flex;
    flex: none;
    align-items: center;
    gap: 6px;
    height: 50px;
    padding: 0 8px;
  }

  .search {
    display: flex;
    flex: 1;
    align-items: center;
    gap: 7px;
    min-width: 0;
    height: 30px;
    padding-inline: 10px 2px;
    border-radius: var(--radius);
    background: var(--hover);
    color: var(--text-soft);
  }

  .search:has(input:focus) {
    outline: 2px solid var(--accent);
    outline-offset: -1px;
  }

  input {
    width: 100%;
    padding: 0;
    border: 0;
    outline: none;
    background: none;
    color: var(--text);
  }

  .list {
    flex: 1;
    padding: 0 8px 8px;
    overflow-y: auto;
  }

  .foot {
    padding: 8px;
    border-top: 1px solid var(--line);
  }

  .places {
    display: flex;
    justify-content: space-between;
  }

  .button {
    padding: 0 10px;
    color: var(--text-soft);
    font-weight: 400;
  }
</style>
