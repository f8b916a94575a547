<!-- Flips between the versions of something. -->
<script lang="ts">
  import ChevronLeft from '@lucide/svelte/icons/chevron-left';
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import IconButton from './IconButton.svelte';

  interface Props {
    versions: number[];
    index: number;
    disabled: boolean;
    onflip: (version: number, by: number, event: MouseEvent) => void;
  }

  const { versions, index, disabled, onflip }: Props = $props();

  function flip(by: number, event: MouseEvent) {
    const version = versions[index + by];
    if (version !== undefined) onflip(version, by, event);
  }
</script>

{#if versions.length > 1}
  <span class="versions soft small">
    <IconButton
      icon={ChevronLeft}
      label="Previous version"
      small
      disabled={disabled || index === 0}
      onclick={(event) => flip(-1, event)}
    />
    {index + 1} / {versions.length}
    <IconButton
      icon={ChevronRight}
      label="Next version"
      small
      disabled={disabled || index === versions.length - 1}
      onclick={(event) => flip(1, event)}
    />
  </span>
{/if}

<style>
  .versions {
    display: flex;
    flex: none;
    align-items: center;
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }
</style>
