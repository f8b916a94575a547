<script lang="ts">
  import FileDown from '@lucide/svelte/icons/file-down';
  import FolderInput from '@lucide/svelte/icons/folder-input';
  import FolderPlus from '@lucide/svelte/icons/folder-plus';
  import ListChecks from '@lucide/svelte/icons/list-checks';
  import MessageCircleDashed from '@lucide/svelte/icons/message-circle-dashed';
  import Pencil from '@lucide/svelte/icons/pencil';
  import Pin from '@lucide/svelte/icons/pin';
  import PinOff from '@lucide/svelte/icons/pin-off';
  import Trash from '@lucide/svelte/icons/trash';
  import type { Chat } from '../api';
  import Popup, { type Anchor } from '../components/Popup.svelte';
  import PopupItem from '../components/PopupItem.svelte';
  import { chats } from '../state/chats.svelte';
  import { projects } from '../state/projects.svelte';
  import { exportChat } from '../state/transfer';
  import MoveMenu from './MoveMenu.svelte';
  import { selection } from './selection.svelte';

  interface Props {
    chat: Chat;
    anchor: Anchor;
    where: 'sidebar' | 'header';
    onclose: () => void;
  }

  const { chat, anchor, where, onclose }: Props = $props();

  let isMoving = $state(false);
</script>

{#if isMoving}
  <MoveMenu moved={[chat]} {anchor} {onclose} />
{:else}
  <Popup label="Chat options" {anchor} onclose={() => isMoving || onclose()}>
    {#if chat.title === null}
      <PopupItem
        icon={MessageCircleDashed}
        label="New temporary chat"
        hint="Nothing of it is saved"
        onclick={() => chats.openTemporary()}
      />
      <PopupItem
        icon={FolderPlus}
        label="New project…"
        hint="Chats that share files"
        onclick={() => projects.add()}
      />
    {:else}
      <PopupItem icon={Pencil} label="Rename" onclick={() => (chats.renaming = { chat: chat.id, where })} />
      {#if !chat.temporary}
        <PopupItem
          icon={chat.pinned ? PinOff : Pin}
          label={chat.pinned ? 'Unpin' : 'Pin'}
          onclick={() => chats.togglePin(chat)}
        />
        <PopupItem icon={FolderInput} label="Move to a project…" onclick={() => (isMoving = true)} />
        {#if where === 'sidebar' && !selection.has(chat)}
          <PopupItem icon={ListChecks} label="Select" onclick={() => selection.toggle(chat)} />
        {/if}
      {/if}
      <PopupItem icon={FileDown} label="Export as Markdown…" onclick={() => exportChat(chat)} />
      <hr />
      <PopupItem icon={Trash} label="Delete" danger onclick={() => selection.delete([chat])} />
    {/if}
  </Popup>
{/if}
