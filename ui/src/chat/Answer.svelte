<script lang="ts">
  import RefreshCw from '@lucide/svelte/icons/refresh-cw';
  import type { Answer, Message, Part, Passage } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import Spinner from '../components/Spinner.svelte';
  import OpenSource from '../sources/OpenSource.svelte';
  import { liveAnswers } from '../state/answers.svelte';
  import type { Conversation } from '../state/conversation.svelte';
  import { count } from '../words';
  import AnswerPart from './AnswerPart.svelte';
  import Attachment from './Attachment.svelte';
  import Editor from './Editor.svelte';
  import Ending from './Ending.svelte';
  import { isBlank } from './parts';
  import TimeLeft from './TimeLeft.svelte';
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
    startingTools: 'Starting the tools',
    approval: 'Waiting for your approval',
    runningTool: 'Running the tool',
    searching: 'Searching for passages',
    noting: 'Reading it in parts',
    combining: 'Combining the notes',
  };

  const live = $derived(liveAnswers.get(message.id));
  const parts = $derived((live ?? message).parts.filter((part) => !isBlank(part)));
  /** What came before the first word stays in view while the words are edited. */
  const leadLength = $derived.by(() => {
    const firstText = parts.findIndex(({ type }) => type === 'text');
    return firstText < 0 ? parts.length : firstText;
  });
  const found = $derived(conversation.found?.message === message.id ? conversation.found.words : []);
  /** Such as a picture that was drawn. What a tool returned is shown in its result. */
  const files = $derived(
    message.attachments.filter(
      ({ file }) => !parts.some((it) => it.type === 'toolResult' && it.files.includes(file.hash)),
    ),
  );
  const unfinished = $derived(live !== undefined || answer.ending === null);
  const isBeforeWords = $derived(parts.every(({ type }) => ['note', 'notice', 'sources'].includes(type)));
  const waiting = $derived(live?.waiting ?? (unfinished && isBeforeWords ? {} : undefined));

  const facts = $derived.by(() => {
    const { model, speed, tokens, ending } = answer;
    if (ending === 'edited') return ['Edited by you'];
    const rate = speed?.toLocaleString('en', { maximumFractionDigits: speed < 100 ? 1 : 0 });
    return [model, rate && `${rate} tokens/s`, tokens > 0 && count(tokens, 'token')].filter(Boolean);
  });

  let source = $state.raw<Passage>();

  function openSource(number: number) {
    source = parts.find((part) => part.type === 'sources')?.sources.find((it) => it.number === number);
  }
</script>

{#snippet list(some: Part[])}
  {#each some as part, index (index)}
    <AnswerPart
      message={message.id}
      {part}
      {parts}
      attachments={(live ?? message).attachments}
      ongoing={unfinished && !waiting && part === parts.at(-1)}
      thoughtMs={(live ?? answer).thoughtMs}
      {found}
      onopen={openSource}
    />
  {/each}
{/snippet}

{@render list(parts.slice(0, leadLength))}
{#if conversation.unsent.openEdit?.message === message.id}
  <Editor {conversation} {message} edit={conversation.unsent.openEdit} />
{:else}
  <div class="words" aria-busy={unfinished}>{@render list(parts.slice(leadLength))}</div>
  {#if files.length > 0}
    <div class="files">
      {#each files as attached (attached.id)}<Attachment {attached} side={280} />{/each}
    </div>
  {/if}
  {#if unfinished}
    <p class="waiting soft">
      {#if waiting}
        {#if waiting.wait !== 'approval'}<Spinner />{/if}
        {waiting.wait ? WAITS[waiting.wait] : 'Starting'}…
        {#if waiting.percent}{waiting.percent}%{/if}
        {#if waiting.endsAt}<TimeLeft endsAt={waiting.endsAt} />{/if}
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
{#if source}<OpenSource message={message.id} {source} onclose={() => (source = undefined)} />{/if}

<style>
  .waiting {
    display: flex;
    align-items: center;
    gap: 8px;
    height: 30px;
    font-variant-numeric: tabular-nums;
  }

  .files {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
    margin-top: 6px;
  }

  .facts {
    margin-inline-start: 6px;
  }
</style>
