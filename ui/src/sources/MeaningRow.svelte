<!-- Whether passages are found by their meaning too, and the download that this takes. -->
<script lang="ts">
  import SettingRow from '../components/SettingRow.svelte';
  import { library } from '../models/library.svelte';
  import ModelList from '../models/ModelList.svelte';
  import ModelRow from '../models/ModelRow.svelte';
  import { embedding } from '../models/rows';

  const { isOn }: { isOn: boolean } = $props();
</script>

{#if isOn}
  <SettingRow name="Searched by words and by meaning" />
{:else if library.inventory}
  <SettingRow
    name="Searched by words alone"
    hint="With an embedder, a question also finds passages that use other words or another language."
  />
  <ModelList label="Embedder"><ModelRow {...embedding(library.inventory.embedder)} /></ModelList>
{/if}
