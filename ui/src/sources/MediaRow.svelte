<!-- A folder's pictures, scans and recordings, which the model reads only once the user has seen what that costs. -->
<script lang="ts">
  import { onDestroy } from 'svelte';
  import { type FolderInfo, type MediaCost, call, failureOf } from '../api';
  import Notice from '../components/Notice.svelte';
  import SettingRow from '../components/SettingRow.svelte';
  import Spinner from '../components/Spinner.svelte';
  import { model } from '../state/model.svelte';
  import { clock, roughly } from '../words';
  import { mediaOf } from './words';

  const { folder }: { folder: FolderInfo } = $props();

  // svelte-ignore state_referenced_locally (it is needed after the folder has gone)
  const { id } = folder;
  const { pictures, recordings, wantedFiles } = $derived(folder.status);
  let cost = $state.raw<MediaCost | 'measuring'>();

  async function measure() {
    cost = 'measuring';
    try {
      await model.ensureLoaded();
      const measured = cost && (await call('media_cost', { folder: id }));
      cost &&= measured;
    } catch (error) {
      cost = undefined;
      if (failureOf(error).code !== 'cancelled') throw error;
    }
  }

  /** It ends the measuring too. */
  async function read(wanted?: MediaCost) {
    cost = undefined;
    await call('read_media', { folder: id, pictures: !!wanted?.pictures, recordings: !!wanted?.recordings });
  }

  onDestroy(() => void (cost === 'measuring' && read().catch(() => undefined)));
</script>

{#if wantedFiles > 0}
  <SettingRow
    name="The model is reading {mediaOf(folder.status)}"
    hint={model.ready ? undefined : 'It waits for a model.'}
  >
    <button class="button" onclick={() => read()}>Stop reading</button>
  </SettingRow>
{:else if pictures + recordings > 0}
  <SettingRow
    name="Not searched: {mediaOf(folder.status)}"
    hint="They have words only once the model has read them."
  >
    {#if cost === 'measuring'}
      <Spinner /><button class="button" onclick={() => read()}>Stop measuring</button>
    {:else}
      <button class="button" disabled={!model.current} onclick={measure}>Have them read…</button>
    {/if}
  </SettingRow>
  {#if cost && cost !== 'measuring'}
    {const known = $derived(cost)}
    <Notice>
      {#if known.pictures + known.recordings === 0}
        {model.current?.name} cannot take these. Choose a model that {pictures > 0 ? 'sees' : 'hears'}.
      {:else}
        {model.current?.name} would read {mediaOf(known)}{known.recordings > 0
          ? ` (${clock(known.recordedSeconds)})`
          : ''}.
        {known.seconds === null
          ? 'How long that takes is not known.'
          : `That takes ${roughly(known.seconds)}.`}
      {/if}
      {#snippet actions()}
        <button class="button" onclick={() => (cost = undefined)}>Not now</button>
        {#if known.pictures + known.recordings > 0}
          <button class="button primary" onclick={() => read(known)}>Read them</button>
        {/if}
      {/snippet}
    </Notice>
  {/if}
{/if}
