<script lang="ts">
  import type { Snippet } from 'svelte';
  import { BlockReader } from './blocks';
  import './markdown.css';
  import Parts from './Parts.svelte';

  /** `words` draws each run of plain text. */
  const { text, words }: { text: string; words?: Snippet<[string]> } = $props();

  const reader = new BlockReader();
  const parts = $derived(reader.read(text));
</script>

<div class="markdown selectable"><Parts {parts} {words} /></div>
