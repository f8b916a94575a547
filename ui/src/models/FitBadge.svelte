<script lang="ts">
  import type { Fit } from '../api';
  import { size } from './words';

  const { fit, memoryBytes }: { fit: Fit; memoryBytes: number } = $props();

  const WORDS: Record<Fit, string> = {
    fits: 'Fits this computer',
    tight: 'A tight fit',
    tooLarge: 'Too large for this computer',
  };
</script>

<span class="badge {fit}" title="Needs about {size(memoryBytes)} of memory">
  {WORDS[fit]}{fit === 'fits' ? '' : `: needs ${size(memoryBytes)} of memory`}
</span>

<style>
  .tight {
    background: var(--warning-soft);
    color: var(--warning);
  }

  .tooLarge {
    background: var(--danger-soft);
    color: var(--danger);
  }
</style>
