<!-- One line of a form: a name and a hint on one side, the controls on the other. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  const { name, hint, children }: { name: string; hint?: string; children?: Snippet } = $props();
</script>

<div class="row" role="group" aria-label={name}>
  <div class="words">
    <div>{name}</div>
    {#if hint}<div class="soft small selectable">{hint}</div>{/if}
  </div>
  {@render children?.()}
</div>

<style>
  .row {
    display: flex;
    align-items: center;
    gap: 8px;
    min-height: 46px;
    padding: 6px 0;
  }

  .words {
    flex: 1;
    margin-inline-end: 12px;
    overflow-wrap: anywhere;
  }
</style>
