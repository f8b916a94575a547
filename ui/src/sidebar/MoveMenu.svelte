<script lang="ts">
  import Folder from '@lucide/svelte/icons/folder';
  import FolderMinus from '@lucide/svelte/icons/folder-minus';
  import FolderPlus from '@lucide/svelte/icons/folder-plus';
  import type { Chat } from '../api';
  import Popup, { type Anchor } from '../components/Popup.svelte';
  import PopupItem from '../components/PopupItem.svelte';
  import { chats } from '../state/chats.svelte';
  import { projects } from '../state/projects.svelte';
  import { selection } from './selection.svelte';

  const { moved, anchor, onclose }: { moved: Chat[]; anchor: Anchor; onclose: () => void } = $props();

  const moveTo = (project: number | null) => selection.act(moved, () => chats.move(moved, project));
</script>

<Popup label="Move to" {anchor} {onclose}>
  {#each chats.projects as { id, name } (id)}
    <PopupItem icon={Folder} label={name} onclick={() => moveTo(id)} />
  {/each}
  {#if chats.projects.length > 0}
    <hr />
    <PopupItem icon={FolderMinus} label="No project" onclick={() => moveTo(null)} />
  {/if}
  <PopupItem
    icon={FolderPlus}
    label="New project…"
    onclick={() => selection.act(moved, () => projects.add(moved))}
  />
</Popup>
