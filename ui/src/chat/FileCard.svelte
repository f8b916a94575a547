<!-- A file's name and length, beside its thumbnail or an icon. -->
<script lang="ts">
  import FileText from '@lucide/svelte/icons/file-text';
  import type { Snippet } from 'svelte';
  import type { Attached } from '../api';
  import { clock, count } from '../words';
  import Picture from './Picture.svelte';

  const { attached, children }: { attached: Attached; children?: Snippet } = $props();

  const { name, file } = $derived(attached);
  const isText = $derived(file.mime.startsWith('text/'));
  const length = $derived(
    file.pages ? count(file.pages, 'page') : file.seconds && clock(Math.max(1, file.seconds)),
  );
</script>

<div class={['file card', { pictured: !isText }]}>
  {#if isText}
    <FileText size={22} strokeWidth={1.6} color="var(--accent)" aria-hidden="true" />
  {:else}
    <Picture {attached} side={48} square />
  {/if}
  <div class="about">
    <bdi class="clipped" title={name}>{name}</bdi>
    <div class="facts soft small">
      {#if length}<span>{length}</span>{/if}
      {@render children?.()}
    </div>
  </div>
</div>

<style>
  .file {
    width: auto;
    min-width: min(210px, 100%);
    max-width: min(270px, 100%);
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
