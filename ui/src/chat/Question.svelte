<script lang="ts">
  import type { Message } from '../api';
  import type { Conversation } from '../state/conversation.svelte';
  import Attachment from './Attachment.svelte';
  import Editor from './Editor.svelte';
  import Tools from './Tools.svelte';

  const { conversation, message }: { conversation: Conversation; message: Message } = $props();
</script>

<div class="mine">
  {#if message.attachments.length > 0}
    <div class="files">
      {#each message.attachments as attached (attached.id)}
        <Attachment {attached} side={message.attachments.length > 1 ? 120 : 220} />
      {/each}
    </div>
  {/if}
  {#if conversation.editing === message.id}
    <Editor {conversation} {message} />
  {:else}
    {#if message.text}<p class="words selectable" dir="auto">{message.text}</p>{/if}
    <Tools {conversation} {message} />
  {/if}
</div>

<style>
  .mine {
    display: flex;
    flex-direction: column;
    align-items: flex-end;
  }

  .files {
    display: flex;
    flex-wrap: wrap;
    align-items: flex-end;
    justify-content: flex-end;
    gap: 6px;
    margin-bottom: 6px;
  }

  .words {
    max-width: 85%;
    padding: 8px 15px;
    border-radius: 18px;
    background: var(--ground-sunken);
    font-size: var(--size-reading);
    line-height: 1.55;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
</style>
