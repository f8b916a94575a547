<!-- A file as the model is given it, in a dialog. -->
<script lang="ts">
  import { type Attached, fileRef } from '../api';
  import Dialog from '../components/Dialog.svelte';
  import Viewer from '../pictures/Viewer.svelte';
  import ReadFile from './ReadFile.svelte';

  const { attached, onclose }: { attached: Attached; onclose: () => void } = $props();

  /** With any detail, all of a PDF's pages are pictures. */
  const DETAIL_OF_PAGES = 560;

  const { pages, mime } = $derived(attached.file);

  let isViewing = $state(false);
</script>

{#if isViewing}
  <Viewer
    file={{ ...fileRef(attached), detail: attached.detail ?? (pages ? DETAIL_OF_PAGES : null) }}
    onclose={(hasAsked) => (hasAsked ? onclose() : (isViewing = false))}
  />
{:else}
  <Dialog title={attached.name} width={860} {onclose}>
    <div class="place">
      <ReadFile {attached}>
        {#if pages || /^(image|video)\//.test(mime)}
          <button class="button" onclick={() => (isViewing = true)}>
            {pages ? 'View the pages' : 'View large'}
          </button>
        {/if}
      </ReadFile>
    </div>
  </Dialog>
{/if}

<style>
  .place {
    display: flex;
    height: min(620px, calc(100vh - 144px));
  }
</style>
