<!-- A file's name and length, beside its thumbnail or an icon. -->
<script lang="ts">
  import FileText from '@lucide/svelte/icons/file-text';
  import type { Snippet } from 'svelte';
  import type { Attached } from '../api';
  import FileName from '../reader/FileName.svelte';
  import LeftOut from '../reader/LeftOut.svelte';
  import { clock, count } from '../words';
  import Picture from './Picture.svelte';

  interface Props {
    attached: Attached;
    /** In place of the file's own, which hold for any model. */
    notes?: string[];
    children?: Snippet;
  }

  const { attached, notes, children }: Props = $props();

  const { file } = $derived(attached);
  const isText = $derived(!file.pages && !/^(image|video)\//.test(file.mime));
  const length = $derived.by(() => {
    if (file.pages) return count(file.pages, 'page');
    if (file.seconds) return clock(Math.max(1, file.seconds));
    return file.pieces && count(file.pieces, 'piece');
  });
</script>

<div class={['file card', { pictured: !isText }]}>
  {#if isText}
    <FileText size={22} strokeWidth={1.6} color="var(--accent)" aria-hidden="true" />
  {:else}
    <Picture {attached} side={48} square />
  {/if}
  <div class="about">
    <FileName {attached} />
    <div class="facts soft small">
      {#if length}<span>{length}</span>{/if}
      {@render children?.()}
      <LeftOut notes={notes ?? file.notes} />
    </div>
  </div>
</div>

<style>
  .file {
    width: auto;
    min-width: min(210px, 100%);
    max-width: min(320px, 100%);
  }

  .pictured {
    padding-inline-start: 5px;
  }

  .about {
    display: grid;
  }

  .facts {
    display: flex;
    gap: 8px;
    white-space: nowrap;
  }
</style>
