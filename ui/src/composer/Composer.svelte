<script lang="ts">
  import ArrowUp from '@lucide/svelte/icons/arrow-up';
  import Lightbulb from '@lucide/svelte/icons/lightbulb';
  import Paperclip from '@lucide/svelte/icons/paperclip';
  import Square from '@lucide/svelte/icons/square';
  import { onMount } from 'svelte';
  import { actions } from '../actions';
  import { on } from '../api';
  import GrowingText from '../components/GrowingText.svelte';
  import IconButton from '../components/IconButton.svelte';
  import { isComposing, isSubmit } from '../components/keys';
  import type { Conversation } from '../state/conversation.svelte';
  import { model } from '../state/model.svelte';
  import { session } from '../state/session.svelte';
  import Chips from './Chips.svelte';
  import { focusComposer } from './focus';
  import Meter from './Meter.svelte';
  import Notices from './Notices.svelte';
  import { paste } from './paste';

  const { conversation }: { conversation: Conversation } = $props();

  const MEASURE_AFTER_MS = 250;

  const draft = $derived(conversation.draft);
  const busy = $derived(conversation.answering || draft.queued);
  const newest = $derived(conversation.last?.id);

  function submit() {
    if (!busy) void draft.queue();
    focusComposer();
  }

  function onkeydown(event: KeyboardEvent) {
    if (isSubmit(event)) {
      event.preventDefault();
      submit();
    } else if (event.key === 'ArrowUp' && draft.empty && !busy && conversation.atEnd && !isComposing(event)) {
      event.preventDefault();
      conversation.editing = conversation.page.messages.at(-2)?.id;
    }
  }

  /** Wherever the focus is, Escape stops an answer and a letter begins a message. */
  function onWindowKey(event: KeyboardEvent) {
    if (event.defaultPrevented || isComposing(event) || document.querySelector('dialog')) return;
    const isLetter = /^\S$/u.test(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey;
    if (event.key === 'Escape' && busy) void conversation.stop();
    else if (isLetter && !document.activeElement?.matches('input, textarea')) focusComposer();
  }

  $effect(() => {
    if (draft.queued && model.ready && draft.arriving.length === 0) void draft.send();
  });

  $effect(() => {
    void [draft.text, draft.attachments, newest, session.settings];
    if (!model.ready || conversation.answering) return;
    const timer = setTimeout(() => draft.measure(), MEASURE_AFTER_MS);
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

<div class="dock">
  <Notices {draft} />
  <div class="composer">
    <Chips {draft} />
    <div class="text">
      <GrowingText
        id="composer"
        aria-label="Message"
        placeholder={draft.attachments.length > 0 ? 'Ask about it' : 'Ask anything'}
        bind:value={() => draft.text, (text) => draft.type(text)}
        {onkeydown}
        onpaste={(event) => paste(event, draft.chat)}
      />
    </div>
    <div class="bar">
      <IconButton icon={Paperclip} label="Attach files" onclick={actions.attach} />
      {#if model.ready?.thinks}
        <button
          class="think"
          aria-pressed={session.settings.think}
          title="Let the model think before it answers"
          onclick={actions.toggleThinking}
        >
          <Lightbulb size={15} aria-hidden="true" />Think
        </button>
      {/if}
      <span class="gap soft small clipped" role="status">
        {#if draft.queued && !model.ready}Sends when the model has loaded{:else if draft.queued && draft.arriving.length > 0}Sends
          when the files have been read{/if}
      </span>
      {#if draft.usage && model.ready}<Meter usage={draft.usage} />{/if}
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
  </div>
</div>

<style>
  .dock {
    width: 100%;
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
    padding: 0 6px;
    text-align: end;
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

  .think[aria-pressed='true'] {
    background: var(--accent-soft);
    color: var(--accent);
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
