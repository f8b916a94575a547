<!-- The question and the columns of a table. -->
<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import X from '@lucide/svelte/icons/x';
  import { onDestroy, tick } from 'svelte';
  import { call, failureOf } from '../api';
  import Dialog from '../components/Dialog.svelte';
  import IconButton from '../components/IconButton.svelte';
  import Notice from '../components/Notice.svelte';
  import Spinner from '../components/Spinner.svelte';
  import { toasts } from '../components/toasts.svelte';
  import { focusComposer } from '../composer/focus';
  import { dropped } from '../sources/folders.svelte';
  import { model } from '../state/model.svelte';
  import { count as counted } from '../words';
  import { KINDS } from './cells';
  import ColumnSets from './ColumnSets.svelte';
  import { type Subject, blankColumn, tableSetup } from './setup.svelte';

  const subject: Subject = $props();

  // The props are gone once the dialog has closed, which a task may outlast.
  // svelte-ignore state_referenced_locally
  const { conversation, files, count } = subject;
  const { draft, chat } = conversation;
  const isEdit = typeof files === 'object';
  const text = $derived(isEdit ? tableSetup.editedText : draft.text);

  let task = $state<'proposing' | 'starting'>();
  let failure = $state('');
  let list = $state<HTMLElement>();

  async function run(name: typeof task, work: () => Promise<void>) {
    if (task) return;
    [task, failure] = [name, ''];
    try {
      await model.ensureLoaded();
      await work();
    } catch (error) {
      const { code, message } = failureOf(error);
      if (code !== 'cancelled') failure = message;
    }
    task = undefined;
  }

  const propose = () =>
    run('proposing', async () => {
      const before = tableSetup.columns;
      tableSetup.use(await call('propose_columns', { chat: chat.id, text, files }));
      const undo = { label: 'Undo', run: () => tableSetup.use(before) };
      if (before.length > 0) toasts.show({ text: 'Replaced the columns.', action: undo });
    });

  function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    void run('starting', async () => {
      await conversation.stayHere();
      await draft.save();
      await call('fill_table', { chat: chat.id, text: text.trim(), columns: tableSetup.columns, files });
      if (!isEdit) draft.type('');
      if (files === 'dropped') dropped.waiting = undefined;
      tableSetup.close(true);
      setTimeout(focusComposer);
    });
  }

  async function add() {
    tableSetup.typed.push(blankColumn());
    await tick();
    list?.querySelector<HTMLElement>('li:last-child input')?.focus();
  }

  onDestroy(() => task === 'proposing' && conversation.stop());
</script>

<Dialog title="Fill a table from {counted(count, 'file')}" onclose={() => tableSetup.close()}>
  <form {onsubmit} oninput={() => (failure = '')}>
    <label class="question">
      Question
      <textarea
        class="field"
        rows="2"
        dir="auto"
        placeholder="What the files are, or what you want to know of each"
        bind:value={() => text, (typed) => (isEdit ? (tableSetup.editedText = typed) : draft.type(typed))}
        {@attach (field) => void setTimeout(() => field.focus())}></textarea>
    </label>
    <div>
      <h3>Columns</h3>
      <p class="soft small">
        A name may be a whole question. With no columns, each file is answered in words.
      </p>
    </div>
    <ul bind:this={list}>
      {#each tableSetup.typed as column, index (column)}
        <li>
          <input
            class="field"
            aria-label="Name of column {index + 1}"
            placeholder="Name"
            dir="auto"
            bind:value={column.name}
          />
          <select class="field" aria-label="Kind of column {index + 1}" bind:value={column.kind}>
            {#each Object.entries(KINDS) as [value, name] (value)}<option {value}>{name}</option>{/each}
          </select>
          {#if column.kind === 'choice'}
            <input
              class="field"
              aria-label="Choices of column {index + 1}"
              placeholder="food, travel, other"
              dir="auto"
              bind:value={column.choices}
            />
          {/if}
          <IconButton
            icon={X}
            label="Remove column {index + 1}"
            small
            onclick={() => tableSetup.typed.splice(index, 1)}
          />
        </li>
      {/each}
    </ul>
    <div class="buttons">
      <button type="button" class="button" onclick={add}>
        <Plus size={15} aria-hidden="true" />Add a column
      </button>
      {#if task === 'proposing'}
        <button type="button" class="button" onclick={() => conversation.stop()}>
          <Spinner />Stop proposing
        </button>
      {:else}
        <button type="button" class="button" title="From the question and the first file" onclick={propose}>
          Propose columns
        </button>
      {/if}
    </div>
    <ColumnSets />
    {#if failure}<Notice kind="error">{failure}</Notice>{/if}
    <div class="buttons last">
      {#if isEdit}<span class="soft small">The old table is kept.</span>{/if}
      <button class="button primary" disabled={task !== undefined}>Fill the table</button>
    </div>
  </form>
</Dialog>

<style>
  form,
  ul,
  .question {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 10px;
  }

  ul,
  .question {
    gap: 6px;
    padding: 0;
  }

  h3,
  .question {
    font-size: inherit;
    font-weight: 600;
  }

  textarea {
    font-weight: normal;
    resize: none;
  }

  li,
  .buttons {
    display: flex;
    align-items: center;
    gap: 6px;
  }

  li input {
    flex: 1;
    min-width: 0;
  }

  .last {
    justify-content: end;
    gap: 12px;
  }
</style>
