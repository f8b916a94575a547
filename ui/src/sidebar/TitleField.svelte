<!-- Renames a chat in place. Enter or leaving saves, and Escape does not. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { Chat } from '../api';
  import { isComposing, isSubmit } from '../components/keys';
  import { focusComposer } from '../composer/focus';
  import { chats } from '../state/chats.svelte';

  const { chat }: { chat: Chat } = $props();

  let title = $state(untrack(() => chat.title ?? ''));

  function onblur() {
    if (!chats.renaming) return;
    void chats.rename(chat, title);
    chats.renaming = undefined;
  }

  function onkeydown(event: KeyboardEvent) {
    const cancelled = event.key === 'Escape' && !isComposing(event);
    if (!cancelled && !isSubmit(event)) return;
    event.preventDefault();
    if (cancelled) chats.renaming = undefined;
    onblur();
    focusComposer();
  }

  function select(field: HTMLInputElement) {
    field.focus();
    field.select();
  }
</script>

<input
  class="field"
  aria-label="Title"
  dir="auto"
  maxlength="200"
  bind:value={title}
  {onblur}
  {onkeydown}
  {@attach select}
/>

<style>
  input {
    flex: 1;
    width: 0;
    padding-inline: 9px;
  }
</style>
