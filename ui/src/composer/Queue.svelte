<!-- The messages that wait to be sent, each with what it waits for or why it is held. -->
<script lang="ts">
  import CirclePause from '@lucide/svelte/icons/circle-pause';
  import Clock from '@lucide/svelte/icons/clock';
  import type { Queued } from '../api';
  import type { Conversation } from '../state/conversation.svelte';
  import { model } from '../state/model.svelte';
  import { count } from '../words';
  import { focusComposer } from './focus';

  const { conversation }: { conversation: Conversation } = $props();

  const unsent = $derived(conversation.unsent);
  const next = $derived(unsent.queue.find(({ held }) => held === null));

  function status(queued: Queued): string {
    if (queued.held !== null) return queued.held;
    if (queued !== next) return 'Sends after the message above';
    if (queued.files.arriving.length > 0) return 'Sends when the files have been read';
    if (!model.ready) return 'Sends when the model has loaded';
    return conversation.answering ? 'Sends when this answer ends' : 'Sending…';
  }

  const namesIn = ({ files }: Queued) => [...files.attachments, ...files.arriving].map(({ name }) => name);
</script>

<div class="live" aria-live="polite">
  {#if unsent.queue.length > 0}
    <ol class="queue" aria-label="Queued messages">
      {#each unsent.queue as queued (queued.id)}
        {const names = $derived(namesIn(queued))}
        {const Icon = $derived(queued.held === null ? Clock : CirclePause)}
        <li class={{ held: queued.held !== null }}>
          <Icon size={16} aria-hidden="true" />
          <div class="about">
            <p class="clipped" dir="auto">{queued.text.slice(0, 300) || names.join(', ')}</p>
            <p class="status small">
              {#if names.length > 0}<span title={names.join(', ')}>{count(names.length, 'file')}</span> ·{/if}
              {status(queued)}
            </p>
          </div>
          <button class="button quiet" onclick={() => unsent.takeBack(queued).then(focusComposer)}>
            Take back
          </button>
          {#if queued.held !== null}
            <button class="button" onclick={() => unsent.sendQueued(queued).then(focusComposer)}>
              Send now
            </button>
          {/if}
        </li>
      {/each}
    </ol>
  {/if}
</div>

<style>
  /* In a low window it gives way and scrolls, down to one message. */
  .live:has(ol) {
    display: flex;
    flex-direction: column;
    min-height: 58px;
  }

  ol {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    max-height: 22vh;
    margin-bottom: 8px;
    padding: 0;
    overflow-y: auto;
    list-style: none;
  }

  li {
    display: flex;
    align-items: center;
    gap: 10px;
    padding: 6px 6px 6px 12px;
    border-radius: 10px;
    background: var(--ground-sunken);
    color: var(--text-soft);
  }

  .held {
    background: var(--warning-soft);
    color: var(--warning);
  }

  .about {
    flex: 1;
    min-width: 0;
  }

  .clipped {
    color: var(--text);
  }

  .status {
    overflow-wrap: anywhere;
  }
</style>
