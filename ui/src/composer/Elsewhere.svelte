<!-- What is out of sight: the chat's own branch while another is looked at, or an edit that has not been sent. -->
<script lang="ts">
  import Notice from '../components/Notice.svelte';
  import type { Conversation } from '../state/conversation.svelte';
  import { view } from '../state/view.svelte';
  import { focusComposer } from './focus';

  const { conversation }: { conversation: Conversation } = $props();

  const unseen = $derived(
    conversation.unsent.edits.find((edit) =>
      conversation.page.messages.every(({ id }) => id !== edit.message),
    ),
  );

  async function goTo(message: number) {
    await view.open({ glance: message }, { message, words: [] });
    await view.conversation?.unsent.changeEditor(message, 'open');
  }
</script>

{#if conversation.detour !== null}
  <div class="elsewhere">
    <Notice>
      This is another version of the chat.
      {#snippet actions()}
        <button class="button quiet" onclick={() => conversation.stayHere().then(focusComposer)}>
          Stay here
        </button>
        <button class="button" onclick={() => view.open({ chat: conversation.chat.id })}>Go back</button>
      {/snippet}
    </Notice>
  </div>
{:else if unseen}
  <div class="elsewhere">
    <Notice>
      An edit elsewhere in this chat has not been sent.
      {#snippet actions()}<button class="button" onclick={() => goTo(unseen.message)}>
          Go to it
        </button>{/snippet}
    </Notice>
  </div>
{/if}

<style>
  .elsewhere {
    margin-bottom: 8px;
  }
</style>
