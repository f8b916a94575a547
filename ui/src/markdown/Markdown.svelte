<script lang="ts">
  import { BlockReader } from './blocks';
  import './markdown.css';
  import Parts from './Parts.svelte';

  const { text }: { text: string } = $props();

  const reader = new BlockReader();
  const parts = $derived(reader.read(text));
</script>

<div class="markdown selectable"><Parts {parts} /></div>
