<script lang="ts">
  import ArrowUp from '@lucide/svelte/icons/arrow-up';
  import Lightbulb from '@lucide/svelte/icons/lightbulb';
  import Mic from '@lucide/svelte/icons/mic';
  import Paperclip from '@lucide/svelte/icons/paperclip';
  import Square from '@lucide/svelte/icons/square';
  import Table from '@lucide/svelte/icons/table';
  import Wrench from '@lucide/svelte/icons/wrench';
  import { onMount } from 'svelte';
  import { actions } from '../actions';
  import { on } from '../api';
  import GrowingText from '../components/GrowingText.svelte';
  import IconButton from '../components/IconButton.svelte';
  import { isComposing, isSubmit } from '../components/keys';
  import { toasts } from '../components/toasts.svelte';
  import { isPressed } from '../shortcuts';
  import ChatFolders from '../sources/ChatFolders.svelte';
  import type { Conversation } from '../state/conversation.svelte';
  import type { Sending } from '../state/draft.svelte';
  import { model } from '../state/model.svelte';
  import { presets } from '../state/presets.svelte';
  import { session } from '../state/session.svelte';
  import { tools } from '../state/tools.svelte';
  import { tableSetup } from '../tables/setup.svelte';
  import Prompt from '../tools/Prompt.svelte';
  import Chips from './Chips.svelte';
  import Elsewhere from './Elsewhere.svelte';
  import { focusComposer, writeIn } from './focus';
  import Meter from './Meter.svelte';
  import Notices from './Notices.svelte';
  import { paste } from './paste';
  import Queue from './Queue.svelte';
  import Recorder from './Recorder.svelte';

  interface Props {
    conversation: Conversation;
    /** In place of sending to this chat, and of stopping its answer. */
    onsend?: (how: Sending) => unknown;
    onescape?: () => unknown;
  }

  const { conversation, onsend = (how) => conversation.send(how), onescape }: Props = $props();

  const MEASURE_AFTER_MS = 250;
  const SAVE_AGAIN_AFTER_MS = 2000;

  const draft = $derived(conversation.draft);
  const busy = $derived(conversation.answering || conversation.unsent.waiting);
  const newest = $derived(conversation.last?.id);
  const prompt = $derived(tools.promptIn(conversation.chat.id));

  let recording = $state(false);
  let recorder = $state<Recorder>();

  function submit(how: Sending = 'send') {
    if (recording) recorder?.end(true);
    else onsend(how);
    focusComposer();
  }

  function onkeydown(event: KeyboardEvent) {
    if (isSubmit(event)) {
      event.preventDefault();
      submit();
    } else if (event.key === 'ArrowUp' && draft.empty && !isComposing(event)) {
      event.preventDefault();
      void editLast();
    }
  }

  async function editLast() {
    const { unsent, page, atEnd } = conversation;
    const [queued, question] = [unsent.queue.at(-1), page.messages.at(-2)];
    if (queued) await unsent.takeBack(queued);
    else if (question && !question.each && atEnd && !busy) await unsent.changeEditor(question.id, 'open');
  }

  /** Files go to the draft again, and no longer to an editor. */
  function enter() {
    writeIn(null);
    conversation.unsent.attachTo(null);
  }

  /** The innermost thing first. What has the focus has had its turn, and a recording goes last. */
  function escape() {
    if (onescape && !recording) onescape();
    else if (busy) void conversation.stop();
    else if (recording && document.activeElement?.closest('nav, input')) focusComposer();
    else recorder?.end(false);
  }

  /** Wherever the focus is, Escape ends something, Undo brings back a chat, and a letter begins a message. */
  function onWindowKey(event: KeyboardEvent) {
    if (event.defaultPrevented || isComposing(event) || document.querySelector('dialog')) return;
    const isLetter = /^\S$/u.test(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey;
    const isUndo = isPressed('CmdOrCtrl+Z', event);
    if (event.key === 'Escape' && !event.repeat) escape();
    else if (isUndo && !(event.target as HTMLInputElement).value && toasts.undo()) event.preventDefault();
    else if (isLetter && !document.activeElement?.matches('input:not([type=radio]), textarea, select'))
      focusComposer();
  }

  $effect(() => {
    void [draft.text, draft.attachments, newest, session.settings, presets.setup, tools.servers];
    draft.unsent = undefined;
    if (!model.ready || conversation.answering) return;
    const timer = setTimeout(() => draft.measure(), MEASURE_AFTER_MS);
    return () => clearTimeout(timer);
  });

  // Each failure is a new object, so this goes on until the draft is saved or its chat is left.
  $effect(() => {
    if (!draft.unsaved) return;
    const timer = setTimeout(() => draft.save(), SAVE_AGAIN_AFTER_MS);
    return () => clearTimeout(timer);
  });

  onMount(() => {
    // Someone who is going through search results stays among them.
    if (!conversation.found) focusComposer();
    return on('attaching', () => {
      session.dialog = undefined;
      setTimeout(focusComposer);
    });
  });
</script>

<svelte:window onkeydown={onWindowKey} />

<div class="dock" onfocusin={enter} onpointerdowncapture={enter}>
  <Elsewhere {conversation} />
  <Notices {conversation} oneach={() => submit('ask_each')} />
  <Queue {conversation} />
  {#each prompt ? [prompt] : [] as shown (shown.id)}<Prompt prompt={shown} />{/each}
  <div class="composer">
    <ChatFolders chat={draft.chat} />
    <Chips {draft} />
    <div class="text">
      <GrowingText
        id="composer"
        aria-label="Message"
        placeholder={draft.attachments.length > 0 ? 'Ask about it' : 'Ask anything'}
        bind:value={() => draft.text, (text) => draft.type(text)}
        {onkeydown}
        onpaste={(event) => paste(event, draft.chat, (text) => draft.attachText(text))}
      />
    </div>
    {#if recording}
      <Recorder
        bind:this={recorder}
        {draft}
        onclose={() => {
          recording = false;
          focusComposer();
        }}
      />
    {:else}
      <div class="bar">
        <IconButton icon={Paperclip} label="Attach files" onclick={actions.attach} />
        {#if model.ready?.hears}<IconButton
            icon={Mic}
            label="Record"
            onclick={() => (recording = true)}
          />{/if}
        {#if model.ready?.thinks}
          <button
            class="think"
            aria-pressed={presets.inUse.think}
            title="Let the model think before it answers"
            onclick={actions.toggleThinking}
          >
            <Lightbulb size={15} aria-hidden="true" />Think
          </button>
        {/if}
        {#if presets.inUse.tools?.length}
          <button
            class="think on"
            title={presets.inUse.tools.join(', ')}
            onclick={() => (session.dialog = 'tools')}
          >
            <Wrench size={15} aria-hidden="true" />Tools
          </button>
        {/if}
        <span class="gap"></span>
        {#if draft.usage && model.ready}<Meter usage={draft.usage} />{/if}
        {#if draft.attachments.length > 1 && !busy}
          <button
            class="button each"
            title="Ask this of each file on its own, and get a table"
            onclick={() => submit('ask_each')}
          >
            Ask each
          </button>
          <IconButton
            icon={Table}
            label="Fill a table…"
            onclick={() => tableSetup.open(conversation, 'draft', draft.attachments.length)}
          />
        {/if}
        {#if busy && !draft.empty}
          <button class="button each" title="Send this next (Enter)" onclick={() => submit()}>Queue</button>
        {/if}
        <button
          class="go"
          aria-label={busy ? 'Stop' : 'Send'}
          title={busy ? 'Stop (Esc)' : 'Send (Enter)'}
          disabled={!busy && (draft.empty || !model.current)}
          onclick={() => (busy ? conversation.stop().then(focusComposer) : submit())}
        >
          {#if busy}<Square size={12} fill="currentColor" aria-hidden="true" />{:else}<ArrowUp
              size={18}
              aria-hidden="true"
            />{/if}
        </button>
      </div>
    {/if}
  </div>
</div>

<style>
  /* In a low window the notices, the chips and the text each give way and scroll, so the buttons stay. */
  .dock,
  .composer,
  .text {
    display: flex;
    flex-direction: column;
    min-height: 0;
  }

  .dock {
    width: 100%;
    max-height: calc(100% - 130px);
    max-width: calc(var(--column) + 64px);
    margin: 0 auto;
    padding: 0 16px 16px;
  }

  .composer {
    border: 1px solid var(--line-strong);
    border-radius: 18px;
    background: var(--ground-raised);
  }

  .composer:has(:global(textarea:focus)) {
    border-color: color-mix(in srgb, var(--accent) 70%, var(--line-strong));
  }

  .text {
    min-height: calc(1.5 * var(--size-reading) + 16px);
    padding: 12px 15px 4px;
  }

  .bar {
    display: flex;
    align-items: center;
    gap: 4px;
    padding: 4px 8px 8px;
  }

  .gap {
    flex: 1;
  }

  .think {
    display: flex;
    align-items: center;
    gap: 5px;
    height: 28px;
    padding: 0 11px 0 8px;
    border-radius: 99px;
    color: var(--text-soft);
  }

  .think:hover {
    background: var(--hover);
  }

  .think[aria-pressed='true'],
  .think.on {
    background: var(--accent-soft);
    color: var(--accent);
  }

  .each {
    margin-inline-end: 2px;
    border-radius: 99px;
  }

  .go {
    display: grid;
    flex: none;
    place-items: center;
    width: 32px;
    height: 32px;
    border-radius: 50%;
    background: var(--accent);
    color: var(--on-accent);
  }

  .go:hover {
    background: var(--accent-hover);
  }

  .go:disabled {
    background: var(--selected);
    color: var(--text-soft);
    opacity: 0.7;
  }
</style>
