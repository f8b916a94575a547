<script lang="ts">
  /** `value` runs from 0 to 1. */
  const { value, label }: { value: number; label: string } = $props();

  const percent = $derived(Math.round(Math.min(1, Math.max(0, value || 0)) * 100));
</script>

<div role="progressbar" aria-label={label} aria-valuenow={percent}>
  <span style:width="{percent}%"></span>
</div>

<style>
  div {
    width: 100%;
    height: 4px;
    overflow: hidden;
    border-radius: 2px;
    background: var(--selected);
  }

  span {
    display: block;
    height: 100%;
    border-radius: inherit;
    background: var(--accent);
  }
</style>
