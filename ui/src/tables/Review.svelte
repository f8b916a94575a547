<!-- A file beside its row, whose cells can be confirmed and corrected. -->
<script lang="ts">
  import ChevronDown from '@lucide/svelte/icons/chevron-down';
  import ChevronUp from '@lucide/svelte/icons/chevron-up';
  import { tick, untrack } from 'svelte';
  import { type Column, call, fileRef, messageOf } from '../api';
  import Dialog from '../components/Dialog.svelte';
  import IconButton from '../components/IconButton.svelte';
  import { isSubmit } from '../components/keys';
  import Notice from '../components/Notice.svelte';
  import Zoomable from '../pictures/Zoomable.svelte';
  import ReadFile from '../reader/ReadFile.svelte';
  import { liveAnswers } from '../state/answers.svelte';
  import type { Conversation } from '../state/conversation.svelte';
  import { inTurn } from '../state/inTurn';
  import { count } from '../words';
  import { cellsOf, parsed, shortfallOf, shown } from './cells';
  import type { Spot, Table } from './table.svelte';

  interface Props {
    conversation: Conversation;
    table: Table;
    columns: Column[];
    /** With none, it closes. */
    spot: Spot | undefined;
  }

  let { conversation, table, columns, spot = $bindable() }: Props = $props();

  type Field = HTMLInputElement | HTMLSelectElement;

  const FORMS = { number: 'Type a number, such as -1250.5', date: 'Type a date, such as 2026-03-31' };
  const next = inTurn();

  let form = $state<HTMLElement>();

  const row = $derived(spot && table.rowOf(spot.row));
  const question = $derived(row?.question);
  const cells = $derived(row ? cellsOf(row) : []);
  const place = $derived(row ? table.rows.indexOf(row) : 0);
  const isRunning = $derived(row !== undefined && liveAnswers.has(row.answer.id));
  const hash = $derived(row?.file?.file.hash);
  /** It stays while the row's cells change. */
  const file = $derived(hash && question ? untrack(() => row?.file) : undefined);

  /** Says whether the field's value was taken. */
  async function save(field: Field, index: number): Promise<boolean> {
    const [column, saved] = [columns[index], row];
    if (!column || !saved) return false;
    const value = parsed(column, field.value);
    field.setCustomValidity(value === undefined ? FORMS[column.kind === 'date' ? 'date' : 'number'] : '');
    if (!field.reportValidity() || value === undefined) return false;
    await next(() => call('correct_cell', { answer: saved.answer.id, column: index, value }));
    await table.readRow(saved.question);
    return true;
  }

  const indexOf = (target: EventTarget | null) =>
    Number((target as HTMLElement | null)?.dataset?.column ?? NaN);

  /** A field that is left tells of its change, as one that is removed does not. */
  function leaveField() {
    if (!Number.isNaN(indexOf(document.activeElement))) (document.activeElement as HTMLElement).blur();
  }

  async function onkeydown(event: KeyboardEvent) {
    const column = indexOf(event.target);
    const here = spot && { row: spot.row, column: Number.isNaN(column) ? spot.column : column };
    if (event.key === 'Escape') leaveField();
    if (event.key === 'F8') {
      event.stopPropagation();
      goTo(table.unsureFrom(here, event.shiftKey ? -1 : 1));
    } else if (isSubmit(event) && !Number.isNaN(column)) {
      event.preventDefault();
      if (await save(event.target as Field, column)) goTo(table.unsureFrom(here, 1));
    }
  }

  function goTo(other: Spot | undefined) {
    if (!other || !spot) return;
    leaveField();
    spot = { ...other };
  }

  function step(by: number) {
    const other = table.rows[place + by];
    goTo(other && { row: other.question, column: spot?.column ?? 0 });
  }

  $effect(() => {
    const column = spot?.column;
    void tick().then(() => {
      const field = form?.querySelector<Field>(`[data-column='${column}']`);
      field?.focus();
      if (field instanceof HTMLInputElement) field.select();
    });
  });
</script>

<svelte:document {onkeydown} />

{#if row}
  <Dialog title={row.name} width={1100} onclose={() => (spot = undefined)}>
    <div class="review">
      {#key file}
        {#if !file}
          <p class="absent soft">This file has not been read.</p>
        {:else if file.file.mime.startsWith('image/') && !file.file.pages && !file.file.seconds}
          {#await call('views', { file: fileRef(file) })}
            <p class="absent"></p>
          {:then [view]}
            {#if view}<Zoomable {view} />{/if}
          {:catch error}
            <p class="absent soft">{messageOf(error)}</p>
          {/await}
        {:else}
          <ReadFile attached={file} />
        {/if}
      {/key}
      <div class="side">
        <div class="fields" bind:this={form}>
          {#if isRunning}
            <Notice>This row is being filled.</Notice>
          {:else if shortfallOf(row.answer)}
            <Notice kind="warning">{shortfallOf(row.answer)}</Notice>
          {/if}
          {#key question}
            {#each columns as { name, kind, choices }, index (index)}
              {const cell = $derived(cells[index])}
              {const value = $derived(shown(cell?.value))}
              {const onchange = ({ currentTarget }: { currentTarget: Field }) => save(currentTarget, index)}
              <label class={{ unsure: cell?.unsure }}>
                <span class="name">
                  <bdi class="clipped">{name}</bdi>
                  {#if cell?.unsure || cell?.checked}<span class="state small">
                      {cell.unsure ? 'Unsure' : 'Checked'}
                    </span>{/if}
                </span>
                {#if kind === 'yesNo' || kind === 'choice'}
                  <select class="field" data-column={index} disabled={isRunning} {value} {onchange}>
                    {#each new Set(['', ...(kind === 'yesNo' ? ['Yes', 'No'] : choices)]) as choice (choice)}
                      <option value={choice}>{choice || '(empty)'}</option>
                    {/each}
                  </select>
                {:else}
                  <input
                    class="field"
                    dir="auto"
                    data-column={index}
                    disabled={isRunning}
                    {value}
                    {onchange}
                  />
                {/if}
              </label>
            {/each}
          {/key}
        </div>
        <p class="soft small" role="status">
          {#if table.unsure.length > 0}
            {count(table.unsure.length, 'unsure cell')}. Enter confirms one and goes on, and F8 skips it.
          {:else}
            No cell is unsure.
          {/if}
        </p>
        <div class="buttons">
          <IconButton icon={ChevronUp} label="Previous row" small onclick={() => step(-1)} />
          <IconButton icon={ChevronDown} label="Next row" small onclick={() => step(1)} />
          <span class="soft small">{place + 1} of {table.rows.length}</span>
          <button
            class="button"
            disabled={conversation.answering}
            onclick={() => conversation.answerAgain('regenerate', row.answer)}
          >
            Ask again
          </button>
        </div>
      </div>
    </div>
  </Dialog>
{/if}

<style>
  .review {
    display: flex;
    gap: 18px;
    height: min(620px, calc(100vh - 144px));
  }

  .absent {
    flex: 1;
    align-self: center;
    text-align: center;
  }

  .side,
  .fields,
  label {
    display: flex;
    flex-direction: column;
    gap: 10px;
  }

  .side {
    flex: none;
    width: 240px;
  }

  .fields {
    flex: 1;
    overflow-y: auto;
  }

  label {
    gap: 2px;
  }

  .name,
  .buttons {
    display: flex;
    align-items: center;
    gap: 4px;
  }

  .state,
  .buttons .button {
    margin-inline-start: auto;
  }

  .state {
    color: var(--text-soft);
  }

  .unsure .state {
    color: var(--warning);
  }

  .unsure .field {
    --ground-raised: var(--warning-soft);
  }
</style>
