<!-- Says on a file's card that the model is not given all of it. -->
<script lang="ts">
  import CircleAlert from '@lucide/svelte/icons/circle-alert';

  const { notes }: { notes: string[] } = $props();
</script>

{#if notes.length > 0}
  <span class="left-out" title={notes.join('\n')}>
    <CircleAlert size={12} aria-hidden="true" />
    Partly read
  </span>
{/if}

<style>
  span {
    display: inline-flex;
    align-items: center;
    gap: 3px;
    color: var(--warning);
  }
</style>
