<!-- A file in the draft, with its choices and what this model leaves out of it. -->
<script lang="ts">
  import { type Attached, call, fileRef } from '../api';
  import FileCard from '../chat/FileCard.svelte';
  import Recording from '../chat/Recording.svelte';
  import type { Draft } from '../state/draft.svelte';
  import { model } from '../state/model.svelte';
  import AsText from './AsText.svelte';
  import DetailMenu, { hasChoices } from './DetailMenu.svelte';

  const { draft, attached }: { draft: Draft; attached: Attached } = $props();

  let notes = $state.raw<string[]>();

  $effect(() => {
    if (!model.ready) return;
    // What is wrong with the file is told by the meter.
    call('file_notes', { file: fileRef(attached) }).then(
      (found) => (notes = found),
      () => (notes = undefined),
    );
  });
</script>

{#if attached.file.mime.startsWith('audio/')}
  <Recording {attached} />
{:else}
  <FileCard {attached} {notes}>
    {#if hasChoices(attached.file)}<DetailMenu {draft} {attached} />{/if}
    <AsText {draft} {attached} />
  </FileCard>
{/if}
