<!-- The row of buttons under a message. -->
<script lang="ts">
  import Pencil from '@lucide/svelte/icons/pencil';
  import { type Snippet, tick } from 'svelte';
  import type { Message } from '../api';
  import CopyButton from '../components/CopyButton.svelte';
  import IconButton from '../components/IconButton.svelte';
  import Versions from '../components/Versions.svelte';
  import type { Conversation } from '../state/conversation.svelte';
  import KeptEdit from './KeptEdit.svelte';

  interface Props {
    conversation: Conversation;
    message: Message;
    children?: Snippet;
  }

  const { conversation, message, children }: Props = $props();

  const index = $derived(message.versions.indexOf(message.id));
  const total = $derived(message.versions.length);
  const lasting = $derived(total > 1 || conversation.last?.id === message.id);

  /** The other version replaces this whole message, so the focus is handed to its arrows. */
  async function flip(version: number, by: number, { currentTarget }: MouseEvent) {
    const place = (currentTarget as Element).closest('article')?.dataset.place;
    await conversation.showVersion(version);
    await tick();
    const arrows = [...document.querySelectorAll<HTMLElement>(`[data-place='${place}'] .versions :enabled`)];
    arrows.at(by < 0 ? 0 : -1)?.focus();
  }
</script>

<KeptEdit {conversation} message={message.id} />
<div class={['tools', { lasting }]}>
  <Versions versions={message.versions} {index} disabled={conversation.answering} onflip={flip} />
  {#if message.text}<CopyButton text={message.text} label="Copy" />{/if}
  <IconButton
    icon={Pencil}
    label="Edit"
    small
    disabled={conversation.answering}
    onclick={() => conversation.unsent.changeEditor(message.id, 'open')}
  />
  {@render children?.()}
</div>

<style>
  .tools {
    display: flex;
    align-items: center;
    gap: 2px;
    height: 30px;
    margin-inline: -5px 0;
    padding-top: 4px;
    opacity: 0;
  }

  .lasting,
  .tools:focus-within,
  :global(article:hover) .tools {
    opacity: 1;
  }
</style>
