<!-- Under a message whose editor was closed on changes. -->
<script lang="ts">
  import { focusComposer } from '../composer/focus';
  import type { Conversation } from '../state/conversation.svelte';
  import { view } from '../state/view.svelte';

  const { conversation, message }: { conversation: Conversation; message: number } = $props();

  const unsent = $derived(conversation.unsent);
  const edit = $derived(unsent.edits.find((it) => it.message === message));
</script>

{#if edit}
  <div class="kept-edit small">
    <span class="soft clipped">Unsent edit: <bdi>{edit.text.slice(0, 200)}</bdi></span>
    <button class="button quiet" onclick={() => view.discardEdit(message).then(focusComposer)}>
      Discard
    </button>
    <button class="button" onclick={() => unsent.changeEditor(message, 'open')}>Resume</button>
  </div>
{/if}

<style>
  .kept-edit {
    display: flex;
    align-items: center;
    gap: 4px;
    width: fit-content;
    max-width: 100%;
    margin-top: 6px;
    padding: 4px 4px 4px 12px;
    border: 1px dashed var(--line-strong);
    border-radius: 12px;
  }

  .button {
    height: 26px;
  }
</style>
