<script lang="ts">
  import FileDown from '@lucide/svelte/icons/file-down';
  import Pencil from '@lucide/svelte/icons/pencil';
  import Pin from '@lucide/svelte/icons/pin';
  import PinOff from '@lucide/svelte/icons/pin-off';
  import Trash from '@lucide/svelte/icons/trash';
  import type { Chat } from '../api';
  import Popup, { type Anchor } from '../components/Popup.svelte';
  import PopupItem from '../components/PopupItem.svelte';
  import { chats } from '../state/chats.svelte';
  import { exportChat } from '../state/transfer';

  interface Props {
    chat: Chat;
    anchor: Anchor;
    where: 'sidebar' | 'header';
    onclose: () => void;
  }

  const { chat, anchor, where, onclose }: Props = $props();
</script>

<Popup label="Chat options" {anchor} {onclose}>
  <PopupItem icon={Pencil} label="Rename" onclick={() => (chats.renaming = { chat: chat.id, where })} />
  <PopupItem
    icon={chat.pinned ? PinOff : Pin}
    label={chat.pinned ? 'Unpin' : 'Pin'}
    onclick={() => chats.togglePin(chat)}
  />
  <PopupItem icon={FileDown} label="Export as Markdown…" onclick={() => exportChat(chat)} />
  <hr />
  <PopupItem icon={Trash} label="Delete" danger onclick={() => chats.delete(chat)} />
</Popup>
