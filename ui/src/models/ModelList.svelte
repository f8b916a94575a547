<!-- The frame around some `ModelRow`s. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  const { label, children }: { label: string; children: Snippet } = $props();
</script>

<ul aria-label={label}>{@render children()}</ul>

<style>
  ul {
    padding: 0;
    border: 1px solid var(--line);
    border-radius: 12px;
    list-style: none;
  }

  ul > :global(li + li) {
    border-top: 1px solid var(--line);
  }
</style>
