<!-- A project in the sidebar, which unfolds to show its chats. -->
<script lang="ts">
  import Ellipsis from '@lucide/svelte/icons/ellipsis';
  import Folder from '@lucide/svelte/icons/folder';
  import FolderOpen from '@lucide/svelte/icons/folder-open';
  import Plus from '@lucide/svelte/icons/plus';
  import SlidersHorizontal from '@lucide/svelte/icons/sliders-horizontal';
  import Trash from '@lucide/svelte/icons/trash';
  import type { Chat, Project } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import Popup, { type Anchor, under } from '../components/Popup.svelte';
  import PopupItem from '../components/PopupItem.svelte';
  import { focusComposer } from '../composer/focus';
  import { chats } from '../state/chats.svelte';
  import { projects } from '../state/projects.svelte';
  import ChatRow from './ChatRow.svelte';

  const { project, tabStop }: { project: Project; tabStop?: Chat } = $props();

  let menu = $state<Anchor>();
  const listing = $derived(chats.unfolded.get(project.id));
  const Icon = $derived(listing ? FolderOpen : Folder);

  function oncontextmenu(event: MouseEvent) {
    event.preventDefault();
    menu = { x: event.clientX, y: event.clientY, corner: 'left' };
  }
</script>

<li>
  <div class={['row', { held: menu }]}>
    <button
      class="entry"
      title={project.name}
      aria-expanded={listing !== undefined}
      onclick={() => chats.unfolded.delete(project.id) || chats.unfold(project.id)}
      {oncontextmenu}
    >
      <Icon size={15} color="var(--text-soft)" aria-hidden="true" /><bdi class="clipped">{project.name}</bdi>
    </button>
    <span class="more">
      <IconButton
        icon={Plus}
        label="New chat in {project.name}"
        small
        onclick={() => projects.newChat(project)}
      />
      <IconButton
        icon={Ellipsis}
        label="Options for {project.name}"
        aria-haspopup="menu"
        small
        onclick={(event) => (menu = under(event, 'left'))}
      />
    </span>
  </div>
  {#if listing?.chats}
    <ul aria-label={project.name}>
      {#each listing.chats as chat (chat.id)}
        <ChatRow {chat} tabStop={chat === tabStop} />
      {:else}
        <li><button class="entry soft" onclick={() => projects.newChat(project)}>Start a chat</button></li>
      {/each}
      {#if listing.mayHaveMore}
        <li><button class="entry soft" onclick={() => chats.loadMore(listing)}>Show more</button></li>
      {/if}
    </ul>
  {/if}
  {#if menu}
    <Popup label="Project options" anchor={menu} onclose={() => (menu = undefined)}>
      <PopupItem
        icon={SlidersHorizontal}
        label="Name, files and preset…"
        onclick={() => (projects.editing = { project })}
      />
      <hr />
      <PopupItem
        icon={Trash}
        label="Delete"
        hint="Its chats stay"
        danger
        onclick={() => projects.delete(project).then(focusComposer)}
      />
    </Popup>
  {/if}
</li>

<style>
  .row {
    display: flex;
    align-items: center;
    margin-bottom: 1px;
    border-radius: var(--radius);
  }

  .row:hover,
  .held,
  ul .entry:hover {
    background: var(--hover);
  }

  .entry {
    display: flex;
    align-items: center;
    gap: 7px;
    width: 100%;
    min-width: 0;
    height: 32px;
    padding: 0 10px;
    border-radius: var(--radius);
    outline-offset: -2px;
  }

  .more {
    display: none;
    margin-inline-end: 3px;
  }

  .row:is(:hover, :focus-within, .held) .more {
    display: flex;
  }

  ul {
    padding-inline-start: 22px;
    list-style: none;
  }
</style>
