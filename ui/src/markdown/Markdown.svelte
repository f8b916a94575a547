<script lang="ts">
  import { BlockReader } from './blocks';
  import './markdown.css';
  import Tokens from './Tokens.svelte';

  const { text }: { text: string } = $props();

  const reader = new BlockReader();
  const tokens = $derived(reader.read(text));
</script>

<div class="markdown selectable"><Tokens {tokens} /></div>
