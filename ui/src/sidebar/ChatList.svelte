<script lang="ts">
  import { onMount } from 'svelte';
  import type { Chat } from '../api';
  import { nearby } from '../components/nearby';
  import { chats } from '../state/chats.svelte';
  import { view } from '../state/view.svelte';
  import { period } from '../words';
  import ChatRow from './ChatRow.svelte';
  import ProjectRow from './ProjectRow.svelte';

  const list = $derived(chats.list ?? []);

  const groups = $derived.by(() => {
    const now = new Date();
    const groups: Record<string, Chat[]> = {};
    for (const chat of list) (groups[chat.pinned ? 'Pinned' : period(chat.updated, now)] ??= []).push(chat);
    return Object.entries(groups);
  });

  /** Tab stops at one chat. The arrow keys reach the others. */
  const tabStop = $derived(chats.shown.find(({ id }) => id === view.conversation?.chat.id) ?? chats.shown[0]);

  onMount(() => void chats.refresh());
</script>

<!-- "Today" may have become "Yesterday". -->
<svelte:window onfocus={() => chats.refresh()} />

{#snippet group(heading: string, members: Chat[])}
  <h2 class="soft small">{heading}</h2>
  <ul>
    {#each members as chat (chat.id)}<ChatRow {chat} tabStop={chat === tabStop} />{/each}
  </ul>
{/snippet}

{#if chats.temporary.length > 0}{@render group('Temporary', chats.temporary)}{/if}
{#if chats.projects.length > 0}
  <h2 class="soft small">Projects</h2>
  <ul>
    {#each chats.projects as project (project.id)}<ProjectRow {project} {tabStop} />{/each}
  </ul>
{/if}
{#each groups as [heading, members] (heading)}{@render group(heading, members)}{/each}
{#if chats.list && chats.shown.length + chats.projects.length === 0}<p class="soft">No chats yet</p>{/if}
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
