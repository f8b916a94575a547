<!-- One question asked of each of many files. The chat goes on from the chosen row. -->
<script lang="ts">
  import ArrowDown from '@lucide/svelte/icons/arrow-down';
  import ArrowUp from '@lucide/svelte/icons/arrow-up';
  import { onMount, untrack } from 'svelte';
  import { type Message, call } from '../api';
  import TimeLeft from '../chat/TimeLeft.svelte';
  import Progress from '../components/Progress.svelte';
  import StepButtons from '../components/StepButtons.svelte';
  import { nextSteps } from '../nextSteps';
  import type { Conversation, Found } from '../state/conversation.svelte';
  import { model } from '../state/model.svelte';
  import { count } from '../words';
  import { columnsOf } from './cells';
  import Review from './Review.svelte';
  import Row from './Row.svelte';
  import { FILE, type Spot, Table } from './table.svelte';
  import TableTools from './TableTools.svelte';

  interface Props {
    conversation: Conversation;
    question: Message;
    /** What a search has led to in the chosen row. */
    found?: Found;
  }

  const { conversation, question, found }: Props = $props();

  const group = $props.id();
  const table = new Table(() => question);

  let element = $state<HTMLElement>();
  let spot = $state.raw<Spot>();

  const columns = $derived(columnsOf(question));
  const headings = $derived(['File', ...(columns.length > 0 ? columns.map(({ name }) => name) : ['Answer'])]);
  const errorCode = $derived(table.rows.map(({ answer }) => answer.answer?.errorCode).find(Boolean));

  async function resume() {
    await model.ensureLoaded();
    await call('resume_each', { question: question.id });
  }

  /** The table that has the focus, or else the last one. */
  function onkeydown(event: KeyboardEvent) {
    if (event.key !== 'F8' || document.querySelector('dialog')) return;
    const meant = document.activeElement?.closest('.each') ?? [...document.querySelectorAll('.each')].at(-1);
    if (meant === element) spot = table.unsureFrom(undefined, event.shiftKey ? -1 : 1);
  }

  // Another version of the table takes this one's place.
  $effect(() => {
    const { id } = question;
    untrack(() => void (table.rowOf(id) ?? table.read()));
  });

  onMount(() => table.follow());
</script>

<svelte:window {onkeydown} />

<div class="each" bind:this={element}>
  <div class="heading">
    <div class="about">
      <p class="asked selectable" dir="auto">{question.text || 'Each file on its own'}</p>
      <p class="soft small">
        <span role="status">
          {table.done.toLocaleString('en')} of {count(table.rows.length, 'file')} answered
        </span>
        {#if table.isRunning && table.endsAt}<TimeLeft endsAt={table.endsAt} />{/if}
      </p>
    </div>
    {#if table.unsure.length > 0}
      <button class="button" title="F8" onclick={() => (spot = table.unsure[0])}>
        Check {count(table.unsure.length, 'unsure cell')}
      </button>
    {/if}
    {#if table.isRunning}
      <button class="button" onclick={() => conversation.stop()}>Stop</button>
    {:else if table.done < table.rows.length}
      <StepButtons steps={nextSteps(errorCode)} />
      <button class="button" disabled={conversation.answering} onclick={resume}>Continue</button>
    {/if}
  </div>
  {#if table.isRunning}<Progress value={table.done / table.rows.length} label="Files answered" />{/if}
  <div class="rows">
    <table class={{ words: columns.length === 0 }}>
      <thead class="soft small">
        <tr>
          {#each headings as heading, index (index)}
            {const direction = $derived(table.order?.column === FILE + index ? table.order.direction : 0)}
            <th
              class={{ number: columns[FILE + index]?.kind === 'number' }}
              aria-sort={direction === 0 ? undefined : direction > 0 ? 'ascending' : 'descending'}
            >
              <button title="Sort by {heading}" onclick={() => table.sortBy(FILE + index)}>
                <bdi class="clipped">{heading}</bdi>
                {#if direction > 0}<ArrowUp size={12} aria-hidden="true" />{/if}
                {#if direction < 0}<ArrowDown size={12} aria-hidden="true" />{/if}
              </button>
            </th>
          {/each}
          <th class="choice">Follow up</th>
        </tr>
      </thead>
      <tbody>
        {#each table.rows as row (row.question)}
          {const isChosen = $derived(row.question === question.id)}
          <Row
            {conversation}
            {table}
            {row}
            {columns}
            {group}
            {isChosen}
            found={isChosen ? found : undefined}
            onopen={(column) => (spot = { row: row.question, column })}
          />
        {/each}
      </tbody>
    </table>
  </div>
</div>
<TableTools {conversation} {table} {question} />
{#if spot}<Review {conversation} {table} {columns} bind:spot />{/if}

<style>
  .each {
    overflow: hidden;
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

  .rows {
    position: relative;
    max-height: max(160px, 100vh - 300px);
    overflow: auto;
  }

  table {
    width: 100%;
    border-spacing: 0;
  }

  .words {
    table-layout: fixed;
  }

  .words th:first-child {
    width: 36%;
  }

  th {
    position: sticky;
    z-index: 1;
    top: 0;
    padding: 6px 7px;
    background: var(--ground);
    font-weight: inherit;
    text-align: start;
  }

  th:first-child {
    padding-inline-start: 14px;
  }

  th button {
    display: inline-flex;
    align-items: center;
    gap: 3px;
    max-width: 180px;
  }

  .number {
    text-align: end;
  }

  .choice {
    width: 76px;
    text-align: center;
    white-space: nowrap;
  }
</style>
