<!-- What can be done to the selected chats. -->
<script lang="ts">
  import FileDown from '@lucide/svelte/icons/file-down';
  import FolderInput from '@lucide/svelte/icons/folder-input';
  import Trash from '@lucide/svelte/icons/trash';
  import X from '@lucide/svelte/icons/x';
  import IconButton from '../components/IconButton.svelte';
  import { type Anchor, under } from '../components/Popup.svelte';
  import { exportChats } from '../state/transfer';
  import MoveMenu from './MoveMenu.svelte';
  import { selection } from './selection.svelte';

  let menu = $state<Anchor>();
  const selected = $derived(selection.chats);
</script>

<div role="group" aria-label="Selected chats">
  <span class="clipped" role="status">{selected.length} selected</span>
  <IconButton
    icon={FolderInput}
    label="Move the selected chats"
    aria-haspopup="menu"
    small
    onclick={(event) => (menu = under(event, 'left'))}
  />
  <IconButton icon={FileDown} label="Export the selected chats" small onclick={() => exportChats(selected)} />
  <IconButton
    icon={Trash}
    label="Delete the selected chats"
    small
    onclick={() => selection.delete(selected)}
  />
  <IconButton icon={X} label="Select none" small onclick={() => selection.act(selected, () => {})} />
</div>
{#if menu}<MoveMenu moved={selected} anchor={menu} onclose={() => (menu = undefined)} />{/if}

<style>
  div {
    display: flex;
    align-items: center;
    gap: 2px;
    padding-block: 8px;
    padding-inline: 18px 11px;
    border-top: 1px solid var(--line);
  }

  span {
    flex: 1;
  }
</style>
