<!-- The row of buttons under a table. -->
<script lang="ts">
  import Copy from '@lucide/svelte/icons/copy';
  import Pencil from '@lucide/svelte/icons/pencil';
  import RefreshCw from '@lucide/svelte/icons/refresh-cw';
  import { type Message, type TableFormat, call } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import Popup, { type Anchor, under } from '../components/Popup.svelte';
  import PopupItem from '../components/PopupItem.svelte';
  import { toasts } from '../components/toasts.svelte';
  import Versions from '../components/Versions.svelte';
  import type { Conversation } from '../state/conversation.svelte';
  import { model } from '../state/model.svelte';
  import { columnsOf } from './cells';
  import { tableSetup } from './setup.svelte';
  import type { Table } from './table.svelte';

  const { conversation, table, question }: { conversation: Conversation; table: Table; question: Message } =
    $props();

  const FORMATS: [TableFormat, string][] = [
    ['xlsx', 'Excel workbook…'],
    ['csv', 'CSV…'],
    ['json', 'JSON…'],
  ];

  let menu = $state<Anchor>();

  const questions = $derived(table.rows.map((row) => row.question));
  const index = $derived(table.versions.findIndex((version) => table.rowOf(version)));

  async function copy() {
    // WebKit allows the writing only while the click lasts, so it is promised at once.
    const text = call('table_text', { questions }).then((it) => new Blob([it], { type: 'text/plain' }));
    await navigator.clipboard.write([new ClipboardItem({ 'text/plain': text })]);
    toasts.show({ text: 'Copied the table, for a spreadsheet.' });
  }

  function edit() {
    tableSetup.edit(
      conversation,
      Math.min(...questions),
      questions.length,
      question.text,
      columnsOf(question),
    );
  }

  async function regenerate() {
    const { chat, id, text } = question;
    await model.ensureLoaded();
    await call('fill_table', { chat, text, columns: columnsOf(question), files: { table: id } });
  }

  async function save(format: TableFormat) {
    const path = await call('export_table', { questions, format });
    if (path) toasts.show({ text: `Saved as ${path}` });
  }
</script>

<div class="table-tools">
  <Versions
    versions={table.versions}
    {index}
    disabled={conversation.answering}
    onflip={(version) => conversation.showVersion(version)}
  />
  <IconButton icon={Copy} label="Copy the table" small onclick={copy} />
  <IconButton icon={Pencil} label="Edit the table" small disabled={conversation.answering} onclick={edit} />
  <IconButton
    icon={RefreshCw}
    label="Regenerate the table"
    small
    disabled={conversation.answering}
    onclick={regenerate}
  />
  <button class="button quiet" aria-haspopup="menu" onclick={(event) => (menu = under(event, 'left'))}>
    Export
  </button>
</div>
{#if menu}
  <Popup label="Export" anchor={menu} onclose={() => (menu = undefined)}>
    {#each FORMATS as [format, label] (format)}<PopupItem {label} onclick={() => save(format)} />{/each}
  </Popup>
{/if}

<style>
  .table-tools {
    display: flex;
    align-items: center;
    gap: 2px;
    margin: 4px 0 16px;
  }
</style>
