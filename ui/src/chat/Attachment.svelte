<!-- A file of any kind. Pictures are at most `side` pixels wide and high. -->
<script lang="ts">
  import FileText from '@lucide/svelte/icons/file-text';
  import Film from '@lucide/svelte/icons/film';
  import type { Attached } from '../api';
  import { clock } from '../words';
  import Picture from './Picture.svelte';
  import Recording from './Recording.svelte';

  const { attached, side, square }: { attached: Attached; side: number; square?: boolean } = $props();

  const { name, file } = $derived(attached);
  const Icon = $derived(file.mime.startsWith('video/') ? Film : FileText);
</script>

{#if file.mime.startsWith('image/')}
  <Picture {attached} {side} {square} />
{:else if file.mime.startsWith('audio/')}
  <Recording {attached} />
{:else}
  <div class="file card">
    <Icon size={22} strokeWidth={1.6} color="var(--accent)" aria-hidden="true" />
    <bdi class="clipped" title={name}>{name}</bdi>
    {#if file.seconds}<span class="soft small">{clock(file.seconds)}</span>{/if}
  </div>
{/if}
