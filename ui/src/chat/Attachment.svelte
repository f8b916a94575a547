<!-- A file of any kind. Pictures are at most `side` pixels wide and high. -->
<script lang="ts">
  import type { Attached } from '../api';
  import FileCard from './FileCard.svelte';
  import Picture from './Picture.svelte';
  import Recording from './Recording.svelte';

  const { attached, side, square }: { attached: Attached; side: number; square?: boolean } = $props();
</script>

{#if attached.file.mime.startsWith('image/') && attached.file.notes.length === 0}
  <Picture {attached} {side} {square} />
{:else if attached.file.mime.startsWith('audio/')}
  <Recording {attached} />
{:else}
  <FileCard {attached} />
{/if}
