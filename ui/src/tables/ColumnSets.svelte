<!-- Columns that are saved under a name, for the next table of the kind. -->
<script lang="ts">
  import Trash from '@lucide/svelte/icons/trash';
  import { onMount } from 'svelte';
  import { type ColumnSet, call } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import { isSubmit } from '../components/keys';
  import { toasts } from '../components/toasts.svelte';
  import { tableSetup } from './setup.svelte';

  let sets = $state.raw<ColumnSet[]>([]);
  let name = $state('');

  const named = $derived(sets.find((set) => set.name === name.trim()));
  const canSave = $derived(name.trim() !== '' && tableSetup.columns.length > 0);

  async function write(set: ColumnSet) {
    await call('save_column_set', { set });
    sets = await call('column_sets');
  }

  /** With no columns, it is deleted. */
  async function replace(columns: ColumnSet['columns'], text: string) {
    const before = named;
    await write({ name: name.trim(), columns });
    toasts.show({ text, action: before && { label: 'Undo', run: () => write(before) } });
  }

  const save = () => replace(tableSetup.columns, `Saved the columns as “${name.trim()}”`);

  function onkeydown(event: KeyboardEvent) {
    if (!isSubmit(event)) return;
    // It would begin the table.
    event.preventDefault();
    if (canSave) void save();
  }

  function use({ currentTarget }: { currentTarget: HTMLSelectElement }) {
    name = currentTarget.value;
    if (named) tableSetup.use(named.columns);
  }

  onMount(async () => (sets = await call('column_sets')));
</script>

<div class="sets">
  {#if sets.length > 0}
    <select class="field" aria-label="Saved columns" value={named?.name ?? ''} onchange={use}>
      <option value="" disabled>Saved columns</option>
      {#each sets as set (set.name)}<option>{set.name}</option>{/each}
    </select>
  {/if}
  <input
    class="field"
    aria-label="Name for these columns"
    placeholder="A name for these columns"
    bind:value={name}
    {onkeydown}
  />
  <button type="button" class="button" disabled={!canSave} onclick={save}>Save</button>
  {#if named}
    <IconButton
      icon={Trash}
      label="Delete {named.name}"
      small
      onclick={() => replace([], `Deleted “${name.trim()}”`)}
    />
  {/if}
</div>

<style>
  .sets {
    display: flex;
    align-items: center;
    gap: 6px;
    padding-top: 10px;
    border-top: 1px solid var(--line);
  }

  .field {
    flex: 0 1 200px;
    min-width: 0;
  }
</style>
