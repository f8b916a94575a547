<!-- What is unusual about the visible chat: that it is temporary, or that it wants another model. -->
<script lang="ts">
  import type { Chat } from '../api';
  import Notice from '../components/Notice.svelte';
  import { library } from '../models/library.svelte';
  import { isAnswering } from '../state/answers.svelte';
  import { chats } from '../state/chats.svelte';
  import { model } from '../state/model.svelte';
  import { presets } from '../state/presets.svelte';

  const { chat }: { chat: Chat } = $props();

  const wanted = $derived(library.usable.find(({ name }) => name === presets.chosen?.model));
</script>

{#if chat.temporary}
  <div class="banner">
    <Notice>
      Nothing of this temporary chat is saved. It is gone when Bezel closes.
      {#snippet actions()}
        {#if chat.title !== null}
          <button class="button" disabled={isAnswering(chat.id)} onclick={() => chats.keep(chat)}>
            Keep it
          </button>
        {/if}
      {/snippet}
    </Notice>
  </div>
{/if}
{#if wanted && wanted.path !== model.current?.path}
  <div class="banner">
    <Notice>
      This chat’s preset answers with {wanted.title}, which loads when you send a message.
      {#snippet actions()}<button class="button" onclick={() => model.use(wanted)}>Load now</button>{/snippet}
    </Notice>
  </div>
{/if}

<style>
  .banner {
    width: 100%;
    max-width: calc(var(--column) + 64px);
    margin: 0 auto;
    padding: 8px 16px 0;
  }
</style>
