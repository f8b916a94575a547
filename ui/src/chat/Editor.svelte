<script lang="ts">
  import { untrack } from 'svelte';
  import { type Message, type Thrown, failureOf } from '../api';
  import GrowingText from '../components/GrowingText.svelte';
  import { isComposing, isSubmit } from '../components/keys';
  import Notice from '../components/Notice.svelte';
  import StepButtons from '../components/StepButtons.svelte';
  import { focusComposer } from '../composer/focus';
  import { nextSteps } from '../nextSteps';
  import type { Conversation } from '../state/conversation.svelte';

  const { conversation, message }: { conversation: Conversation; message: Message } = $props();

  let text = $state(untrack(() => message.text));
  let refusal = $state.raw<Thrown>();
  let saving = $state(false);
  const empty = $derived(!text.trim() && message.attachments.length === 0);

  async function save() {
    if (empty || saving) return;
    saving = true;
    try {
      await conversation.edit(message, text.trimEnd());
      focusComposer();
    } catch (error) {
      refusal = failureOf(error);
    }
    saving = false;
  }

  function cancel() {
    conversation.editing = undefined;
    focusComposer();
  }

  function onkeydown(event: KeyboardEvent) {
    const act = isSubmit(event) ? save : event.key === 'Escape' && !isComposing(event) ? cancel : undefined;
    if (act) event.preventDefault();
    void act?.();
  }

  function begin(editor: HTMLElement) {
    const box = editor.querySelector('textarea');
    box?.focus();
    box?.setSelectionRange(box.value.length, box.value.length);
    editor.scrollIntoView({ block: 'nearest' });
  }
</script>

<div class="editor" {@attach begin}>
  <GrowingText aria-label="Edit the message" bind:value={text} {onkeydown} />
  {#if refusal}
    <Notice kind="error">
      {refusal.message}
      {#snippet actions()}<StepButtons steps={nextSteps(refusal?.code)} />{/snippet}
    </Notice>
  {/if}
  <div class="buttons">
    <span class="soft small">The old version is kept.</span>
    <button class="button" onclick={cancel}>Cancel</button>
    <button class="button primary" disabled={empty || saving} onclick={save}>
      {message.answer ? 'Save' : 'Send'}
    </button>
  </div>
</div>

<style>
  .editor {
    display: grid;
    gap: 10px;
    width: 100%;
    margin-bottom: 14px;
    padding: 12px 10px 10px 15px;
    border: 1px solid var(--accent);
    border-radius: var(--radius-large);
    background: var(--ground-raised);
  }

  .buttons {
    display: flex;
    align-items: center;
    gap: 6px;
  }

  span {
    flex: 1;
  }
</style>
