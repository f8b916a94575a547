<!-- Changes a message. What is typed or attached here is kept, as a draft is, until it is sent or discarded. -->
<script lang="ts">
  import Paperclip from '@lucide/svelte/icons/paperclip';
  import { untrack } from 'svelte';
  import { actions as menu } from '../actions';
  import { type Message, failureOf } from '../api';
  import GrowingText from '../components/GrowingText.svelte';
  import IconButton from '../components/IconButton.svelte';
  import { isComposing, isSubmit } from '../components/keys';
  import Notice from '../components/Notice.svelte';
  import StepButtons from '../components/StepButtons.svelte';
  import Chips from '../composer/Chips.svelte';
  import { focusComposer, writeIn } from '../composer/focus';
  import { paste } from '../composer/paste';
  import { nextSteps } from '../nextSteps';
  import type { Conversation } from '../state/conversation.svelte';
  import type { Edit } from '../state/draft.svelte';
  import { view } from '../state/view.svelte';

  const { conversation, message, edit }: { conversation: Conversation; message: Message; edit: Edit } =
    $props();

  const refusal = $derived(edit.unsent ?? edit.unsaved);
  let sending = $state(false);

  async function send() {
    if (edit.empty || sending) return;
    // `edit` follows whichever editor is open, and so is gone once this has succeeded.
    const mine = edit;
    sending = true;
    mine.unsent = undefined;
    try {
      await conversation.edit(message, mine.text.trimEnd());
      focusComposer();
    } catch (error) {
      mine.unsent = failureOf(error);
    }
    sending = false;
  }

  function onkeydown(event: KeyboardEvent) {
    if (event.key === 'Escape' && !isComposing(event) && !document.querySelector('dialog')) {
      event.preventDefault();
      void conversation.unsent.changeEditor(message.id, 'close').then(focusComposer);
    } else if (isSubmit(event) && event.target instanceof HTMLTextAreaElement) {
      event.preventDefault();
      void send();
    }
  }

  function begin(editor: HTMLElement) {
    const { unsent, id, takesFiles } = untrack(() => ({
      unsent: conversation.unsent,
      id: message.id,
      takesFiles: !message.answer,
    }));
    const box = editor.querySelector('textarea');
    const enter = () => {
      writeIn(box);
      unsent.attachTo(takesFiles ? id : null);
    };
    // On a Mac, a click gives a button no focus.
    for (const type of ['focusin', 'pointerdown']) editor.addEventListener(type, enter);
    box?.setSelectionRange(box.value.length, box.value.length);
    // One that was left open comes back without moving the reader.
    if (unsent.justOpened === id) {
      unsent.justOpened = undefined;
      box?.focus();
      editor.scrollIntoView({ block: 'nearest' });
    }
    return () => unsent.stopAttachingTo(id);
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_element_interactions (Escape closes it from any of its controls) -->
<div class="editor" role="group" aria-label="Editor" {onkeydown} {@attach begin}>
  <Chips draft={edit} />
  <div class="body">
    <GrowingText
      aria-label="Edit the message"
      bind:value={() => edit.text, (text) => edit.type(text)}
      onpaste={(event) => message.answer || paste(event, edit.chat)}
    />
    {#if refusal}
      <Notice kind="error">
        {refusal.message}
        {#snippet actions()}<StepButtons steps={nextSteps(refusal.code)} />{/snippet}
      </Notice>
    {/if}
    <div class="buttons">
      {#if !message.answer}
        <IconButton icon={Paperclip} label="Attach files to this message" onclick={menu.attach} />
      {/if}
      <span class="soft small">The old version is kept.</span>
      <button class="button" onclick={() => view.discardEdit(message.id).then(focusComposer)}>Cancel</button>
      <button class="button primary" disabled={edit.empty || sending} onclick={send}>
        {message.answer ? 'Save' : 'Send'}
      </button>
    </div>
  </div>
</div>

<style>
  .editor {
    width: 100%;
    margin-bottom: 14px;
    border: 1px solid var(--accent);
    border-radius: var(--radius-large);
    background: var(--ground-raised);
  }

  .body {
    display: grid;
    gap: 10px;
    padding: 12px 10px 10px 15px;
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
