<script lang="ts">
  import Paperclip from '@lucide/svelte/icons/paperclip';
  import type { Attached, Message } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import { focusComposer, writeIn } from '../composer/focus';
  import type { Conversation } from '../state/conversation.svelte';
  import Attachment from './Attachment.svelte';
  import Editor from './Editor.svelte';
  import Tools from './Tools.svelte';

  const { conversation, message }: { conversation: Conversation; message: Message } = $props();

  const edit = $derived(conversation.unsent.openEdit);

  async function attachAgain(attached: Attached) {
    await conversation.draft.attachAgain(attached);
    writeIn(null);
    focusComposer();
  }
</script>

<div class="mine">
  {#if edit?.message === message.id}
    <Editor {conversation} {message} {edit} />
  {:else}
    {#if message.attachments.length > 0}
      <div class="files">
        {#each message.attachments as attached (attached.id)}
          <div class="sent">
            <Attachment {attached} side={message.attachments.length > 1 ? 120 : 220} />
            <span class="again">
              <IconButton
                icon={Paperclip}
                label="Attach {attached.name} again"
                small
                onclick={() => attachAgain(attached)}
              />
            </span>
          </div>
        {/each}
      </div>
    {/if}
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

  .sent {
    position: relative;
    max-width: 100%;
  }

  .again {
    position: absolute;
    z-index: 1;
    top: -9px;
    inset-inline-end: -9px;
    display: flex;
    border: 1px solid var(--line-strong);
    border-radius: 7px;
    background: var(--ground-raised);
    opacity: 0;
  }

  .sent:is(:hover, :focus-within) .again {
    opacity: 1;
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
