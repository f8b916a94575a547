<!-- One file of a table, with its answer in words or its cells. -->
<script lang="ts">
  import { type Column, type TableRow, call } from '../api';
  import Attachment from '../chat/Attachment.svelte';
  import { reveal } from '../chat/reveal';
  import Versions from '../components/Versions.svelte';
  import AnswerText from '../pictures/AnswerText.svelte';
  import { liveAnswers } from '../state/answers.svelte';
  import type { Conversation, Found } from '../state/conversation.svelte';
  import { cellsOf, shortfallOf, shown } from './cells';
  import type { Table } from './table.svelte';

  interface Props {
    conversation: Conversation;
    table: Table;
    row: TableRow;
    columns: Column[];
    /** The name of the table's radio buttons. */
    group: string;
    isChosen: boolean;
    found?: Found;
    /** Shows the file beside this row, at a column. */
    onopen: (column: number) => void;
  }

  const { conversation, table, row, columns, group, isChosen, found, onopen }: Props = $props();

  const { name, file, answer } = $derived(row);
  const live = $derived(liveAnswers.get(answer.id));
  const cells = $derived(live ? [] : cellsOf(row));
  const status = $derived.by(() => {
    if (!live && answer.answer?.ending) return shortfallOf(answer);
    if (columns.length === 0 && live?.text) return undefined;
    return live?.waiting?.wait ? 'Reading…' : live?.thought ? 'Thinking…' : 'Waiting…';
  });

  async function flip(version: number) {
    if (isChosen) await conversation.showVersion(version);
    else await call('show_row_answer', { answer: version });
    await table.readRow(row.question);
  }
</script>

{#snippet versions()}
  <Versions
    versions={answer.versions}
    index={answer.versions.indexOf(answer.id)}
    disabled={conversation.answering}
    onflip={flip}
  />
{/snippet}

<tr {@attach found && ((element) => reveal(element, found.words))}>
  {#if columns.length === 0}
    <td>
      <div class="file">
        {#if file}<Attachment attached={file} side={56} square />{/if}
        {#if !file || file.file.mime.startsWith('image/')}<bdi class="clipped" title={name}>{name}</bdi>{/if}
      </div>
    </td>
    <td>
      <AnswerText message={answer.id} text={live?.text ?? answer.text} ongoing={live !== undefined} />
      <span class="soft selectable">{status}</span>
      <div class="file">
        {@render versions()}
        <button
          class="again dotted soft small"
          disabled={conversation.answering}
          onclick={() => conversation.answerAgain('regenerate', answer)}
        >
          Ask again
        </button>
      </div>
    </td>
  {:else}
    <td class="cell">
      <div class="file">
        <button title={name} onclick={() => onopen(0)}><bdi class="clipped">{name}</bdi></button>
        {@render versions()}
      </div>
    </td>
    {#each cells as { value, unsure }, index (index)}
      <td class={['cell', columns[index]?.kind, { unsure }]}>
        <!-- The file's name leads to all cells, so Tab stops only at the unsure ones. -->
        <button
          tabindex={unsure ? 0 : -1}
          title={unsure ? 'The model was unsure' : undefined}
          onclick={() => onopen(index)}
        >
          <bdi class="clipped">{shown(value)}</bdi>
          {#if value === null}<span class="unseen">Empty</span>{/if}
          {#if unsure}<span class="doubt" role="img" aria-label="Unsure">?</span>{/if}
        </button>
      </td>
    {/each}
    {#if cells.length < columns.length}
      <td class="soft selectable" colspan={columns.length - cells.length}>{status}</td>
    {/if}
  {/if}
  <td class="choice">
    <input
      type="radio"
      name={group}
      aria-label="Follow up on {name}"
      checked={isChosen}
      disabled={conversation.answering}
      onchange={() => conversation.showVersion(answer.id)}
    />
  </td>
</tr>

<style>
  td {
    padding: 6px 7px;
    border-top: 1px solid var(--line);
    font-size: calc(var(--size-control) * var(--text-scale));
  }

  td.cell {
    padding: 0;
  }

  td:first-child {
    padding-inline-start: 14px;
  }

  td.cell:first-child {
    padding-inline-start: 7px;
  }

  .file,
  .cell button {
    display: flex;
    align-items: center;
    gap: 6px;
  }

  .cell button {
    position: relative;
    width: 100%;
    min-height: 32px;
    padding: 0 7px;
    outline-offset: -2px;
    font-variant-numeric: tabular-nums;
  }

  .cell bdi {
    max-width: 200px;
  }

  .cell:hover {
    background: var(--hover);
  }

  .number button {
    flex-direction: row-reverse;
  }

  td.unsure {
    background: var(--warning-soft);
  }

  .doubt {
    color: var(--warning);
    font-weight: 700;
  }

  tr:not(:hover, :focus-within) .again {
    opacity: 0;
  }

  .choice {
    text-align: center;
  }
</style>
