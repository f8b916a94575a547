<script lang="ts">
  import { onMount } from 'svelte';
  import type { Chat } from '../api';
  import { nearby } from '../components/nearby';
  import { chats } from '../state/chats.svelte';
  import { view } from '../state/view.svelte';
  import { period } from '../words';
  import ChatRow from './ChatRow.svelte';

  const list = $derived(chats.list ?? []);

  const groups = $derived.by(() => {
    const now = new Date();
    const groups: Record<string, Chat[]> = {};
    for (const chat of list) (groups[chat.pinned ? 'Pinned' : period(chat.updated, now)] ??= []).push(chat);
    return Object.entries(groups);
  });

  /** Tab stops at one chat. The arrow keys reach the others. */
  const tabStop = $derived(list.find(({ id }) => id === view.conversation?.chat.id) ?? list[0]);

  onMount(() => void chats.refresh());
</script>

<!-- "Today" may have become "Yesterday". -->
<svelte:window onfocus={() => chats.refresh()} />

{#each groups as [heading, members] (heading)}
  <h2 class="soft small">{heading}</h2>
  <ul>
    {#each members as chat (chat.id)}<ChatRow {chat} tabStop={chat === tabStop} />{/each}
  </ul>
{:else}
  {#if chats.list}<p class="soft">No chats yet</p>{/if}
{/each}
{#key list.length}<div {@attach nearby('.list', () => chats.loadMore())}></div>{/key}

<style>
  h2 {
    padding: 16px 10px 4px;
    font-weight: 500;
  }

  h2:first-child {
    padding-top: 6px;
  }

  ul {
    padding: 0;
    list-style: none;
  }

  p {
    padding: 24px 10px;
    text-align: center;
  }
</style>
