<!-- How far a folder's index has got, what it lacks, and what can be done about that. -->
<script lang="ts">
  import { type FolderInfo, call } from '../api';
  import Notice from '../components/Notice.svelte';
  import Progress from '../components/Progress.svelte';
  import SettingRow from '../components/SettingRow.svelte';
  import { count } from '../words';
  import MeaningRow from './MeaningRow.svelte';
  import MediaRow from './MediaRow.svelte';
  import { stateOf, workOn } from './words';

  const { folder, onremove }: { folder: FolderInfo; onremove: () => void } = $props();

  const { id, isPaused, status } = $derived(folder);
  const work = $derived(workOn(folder));
  const problemCount = $derived(status.problems);
  let problems = $state.raw<string[]>([]);

  async function remove() {
    const removed = call('remove_folder', { folder: id });
    onremove();
    await removed;
  }

  $effect(() => {
    if (problemCount === 0) return void (problems = []);
    // It may have been removed meanwhile.
    call('folder_problems', { folder: id }).then(
      (listed) => (problems = listed),
      () => (problems = []),
    );
  });
</script>

<div class="details">
  {#if folder.failure}<Notice kind="warning">{folder.failure} Its index is kept.</Notice>{/if}
  <SettingRow name={stateOf(folder)} hint="{count(status.passages, 'passage')} from {folder.path}">
    <!-- The second half of a double click must not undo the first. -->
    <button
      class="button"
      onclick={(event) => event.detail < 2 && call('pause_folder', { folder: id, paused: !isPaused })}
    >
      {isPaused ? 'Resume' : 'Pause'}
    </button>
  </SettingRow>
  {#if work?.done !== undefined}<Progress value={work.done} label={work.label} />{/if}
  <MeaningRow isOn={folder.hasEmbedder} />
  <MediaRow {folder} />
  {#if problems.length > 0}
    <SettingRow name="{count(problemCount, 'file')} could not be read" />
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
    <ul class="selectable soft small" aria-label="Files that could not be read" tabindex="0">
      {#each problems as problem, index (index)}<li dir="auto">{problem}</li>{/each}
      {#if problemCount > problems.length}<li>And {problemCount - problems.length} more.</li>{/if}
    </ul>
  {/if}
  <SettingRow
    name="Stop searching it{folder.isInherited ? ' in the whole project' : ''}"
    hint="Its index is deleted, unless another chat uses it. Your files and earlier answers stay."
  >
    <button class="button danger" onclick={remove}>Remove</button>
  </SettingRow>
</div>

<style>
  .details {
    color: var(--text);
    font-variant-numeric: tabular-nums;
  }

  ul {
    display: grid;
    gap: 4px;
    max-height: 130px;
    padding: 8px 12px;
    overflow-y: auto;
    border-radius: var(--radius);
    background: var(--ground-sunken);
    list-style: none;
    overflow-wrap: anywhere;
  }
</style>
