<!-- The folders that every chat of a project is answered from. -->
<script lang="ts">
  import { call } from '../api';
  import Fold from '../chat/Fold.svelte';
  import SettingRow from '../components/SettingRow.svelte';
  import DroppedFolders from './DroppedFolders.svelte';
  import FolderDetails from './FolderDetails.svelte';
  import { FolderList } from './folders.svelte';
  import { stateOf } from './words';

  const { project }: { project: number } = $props();

  const folders = new FolderList();
  let adder = $state<HTMLElement>();

  $effect(() => folders.follow(project));
</script>

<SettingRow name="Folders" hint="They are searched for each question, and may be of any size.">
  <button class="button" bind:this={adder} onclick={() => call('pick_folder', { chat: project })}>
    Add a folder…
  </button>
</SettingRow>
<DroppedFolders chat={project} onchosen={() => adder?.focus()} />
{#each folders.all as folder (folder.id)}
  <Fold label="{folder.name} · {stateOf(folder)}" startsOpen={false}>
    <FolderDetails {folder} onremove={() => adder?.focus()} />
  </Fold>
{/each}
