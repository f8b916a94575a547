<script lang="ts">
  import RefreshCw from '@lucide/svelte/icons/refresh-cw';
  import type { Answer, Message } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import Spinner from '../components/Spinner.svelte';
  import Markdown from '../markdown/Markdown.svelte';
  import { liveAnswers } from '../state/answers.svelte';
  import type { Conversation } from '../state/conversation.svelte';
  import { count } from '../words';
  import Editor from './Editor.svelte';
  import Ending from './Ending.svelte';
  import Thought from './Thought.svelte';
  import Tools from './Tools.svelte';

  interface Props {
    conversation: Conversation;
    message: Message;
    answer: Answer;
  }

  const { conversation, message, answer }: Props = $props();

  const WAITS = {
    loading: 'Loading the model',
    transcribing: 'Transcribing the recording',
    encoding: 'Taking in the attachment',
    reading: 'Reading the chat',
  };

  const live = $derived(liveAnswers.get(message.id));
  const text = $derived(live?.text ?? message.text);
  const thought = $derived((live ?? answer).thought.trim());
  const unfinished = $derived(live !== undefined || answer.ending === null);
  const waiting = $derived(live?.waiting ?? (unfinished && !thought && !text.trim() ? {} : undefined));

  const facts = $derived.by(() => {
    const { model, speed, tokens, ending } = answer;
    if (ending === 'edited') return ['Edited by you'];
    const rate = speed?.toLocaleString('en', { maximumFractionDigits: speed < 100 ? 1 : 0 });
    return [model, rate && `${rate} tokens/s`, tokens > 0 && count(tokens, 'token')].filter(Boolean);
  });
</script>

{#if thought}
  <Thought text={thought} milliseconds={(live ?? answer).thoughtMs} ongoing={unfinished && !text} />
{/if}
{#if conversation.editing === message.id}
  <Editor {conversation} {message} />
{:else}
  <div class="words" aria-busy={unfinished}><Markdown {text} /></div>
  {#if unfinished}
    <p class="waiting soft">
      {#if waiting}
        <Spinner />
        {waiting.wait ? WAITS[waiting.wait] : 'Starting'}…
        {#if waiting.percent}{waiting.percent}%{/if}
      {/if}
    </p>
  {:else}
    <Ending {conversation} {message} {answer} />
    <Tools {conversation} {message}>
      <IconButton
        icon={RefreshCw}
        label="Regenerate"
        small
        disabled={conversation.answering}
        onclick={() => conversation.answerAgain('regenerate', message)}
      />
      <span class="facts soft small clipped">{facts.join(' · ')}</span>
    </Tools>
  {/if}
{/if}

<style>
  .words {
    font-size: var(--size-reading);
  }

  .waiting {
    display: flex;
    align-items: center;
    gap: 8px;
    height: 30px;
    font-variant-numeric: tabular-nums;
  }

  .facts {
    margin-inline-start: 6px;
  }
</style>
