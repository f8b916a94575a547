<!-- One question asked of each of several files. The chat goes on from the chosen row. -->
<script lang="ts">
  import { onMount } from 'svelte';
  import { type Message, type Row, call, on } from '../api';
  import Progress from '../components/Progress.svelte';
  import StepButtons from '../components/StepButtons.svelte';
  import { toasts } from '../components/toasts.svelte';
  import Markdown from '../markdown/Markdown.svelte';
  import { nextSteps } from '../nextSteps';
  import { liveAnswers } from '../state/answers.svelte';
  import type { Conversation } from '../state/conversation.svelte';
  import { inTurn } from '../state/inTurn';
  import { model } from '../state/model.svelte';
  import { count } from '../words';
  import Attachment from './Attachment.svelte';

  const { conversation, question }: { conversation: Conversation; question: Message } = $props();

  const SHORTFALLS = {
    length: 'Reached the token limit',
    stopped: 'Stopped',
    interrupted: 'Interrupted',
    failed: 'Failed',
    finished: 'No answer',
    edited: '',
  };
  const group = $props.id();
  const next = inTurn();

  let rows = $state.raw<Row[]>([]);
  const done = $derived(rows.filter(({ answer }) => answer.answer?.ending === 'finished').length);
  const running = $derived(rows.some(({ answer }) => liveAnswers.has(answer.id)));
  const errorCode = $derived(rows.map(({ answer }) => answer.answer?.errorCode).find(Boolean));

  const read = () => next(async () => (rows = await call('rows', { question: question.id })));

  function status({ id, text, answer }: Message): string | undefined {
    const live = liveAnswers.get(id);
    if (live || !answer?.ending) return live?.text ? undefined : live?.thought ? 'Thinking…' : 'Waiting…';
    return answer.ending === 'finished' && text.trim()
      ? undefined
      : (answer.error ?? SHORTFALLS[answer.ending]);
  }

  async function resume() {
    await model.ensureLoaded();
    await call('resume_each', { question: question.id });
  }

  async function save() {
    const path = await call('export_rows', { question: question.id });
    if (path) toasts.show({ text: `Saved as ${path}` });
  }

  onMount(() => {
    void read();
    return on('answersBegan', ({ chat }) => chat === question.chat && read());
  });

  onMount(() =>
    on('answerEnded', ({ message }) =>
      next(
        async () =>
          (rows = rows.map((row) => (row.answer.id === message.id ? { ...row, answer: message } : row))),
      ),
    ),
  );
</script>

<div class="each">
  <div class="heading">
    <div class="about">
      <p class="asked selectable" dir="auto">{question.text || 'Each file on its own'}</p>
      <p class="soft small" role="status">{done} of {count(question.versions.length, 'file')} answered</p>
    </div>
    {#if running}
      <button class="button" onclick={() => conversation.stop()}>Stop</button>
    {:else}
      <StepButtons steps={nextSteps(errorCode)} />
      {#if done < rows.length}<button class="button" disabled={conversation.answering} onclick={resume}>
          Continue
        </button>{/if}
      <button class="button" onclick={save}>Export CSV…</button>
    {/if}
  </div>
  {#if running}<Progress value={done / rows.length} label="Files answered" />{/if}
  <table>
    <thead class="soft small"><tr><th>File</th><th>Answer</th><th class="choice">Follow up</th></tr></thead>
    <tbody>
      {#each rows as { question: { id, attachments: [attached] }, answer } (id)}
        <tr>
          <td class="file">
            <div>
              {#if attached}
                <Attachment {attached} side={56} square />
                {#if attached.file.mime.startsWith('image/')}<bdi class="clipped" title={attached.name}>
                    {attached.name}
                  </bdi>{/if}
              {/if}
            </div>
          </td>
          <td>
            <Markdown text={liveAnswers.get(answer.id)?.text ?? answer.text} />
            <span class="soft">{status(answer)}</span>
          </td>
          <td class="choice">
            <input
              type="radio"
              name={group}
              aria-label="Follow up on {attached?.name}"
              checked={id === question.id}
              disabled={conversation.answering}
              onchange={() => conversation.showVersion(id)}
            />
          </td>
        </tr>
      {/each}
    </tbody>
  </table>
</div>

<style>
  .each {
    margin-bottom: 24px;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
  }

  .heading {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 6px;
    padding: 12px 12px 8px 14px;
  }

  .about {
    flex: 1 1 200px;
  }

  .asked {
    font-size: var(--size-reading);
    font-weight: 600;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }

  table {
    width: 100%;
    border-collapse: collapse;
    table-layout: fixed;
  }

  th,
  td {
    padding: 6px 0 6px 14px;
    font-weight: inherit;
    text-align: start;
  }

  th:first-child {
    width: 36%;
  }

  td {
    border-top: 1px solid var(--line);
    font-size: calc(var(--size-control) * var(--text-scale));
  }

  .file div {
    display: flex;
    align-items: center;
    gap: 10px;
  }

  .choice {
    width: 80px;
    padding: 0;
    text-align: center;
  }
</style>
