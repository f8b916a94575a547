<script lang="ts">
  import type { CardFit, Fit } from '../api';
  import { size } from './words';

  const { fit, cardFit, memoryBytes }: { fit: Fit; cardFit?: CardFit | null; memoryBytes: number } = $props();

  const WORDS: Record<Fit, string> = {
    fits: 'Fits this computer',
    tight: 'A tight fit',
    tooLarge: 'Too large for this computer',
  };
  const ON_CARD: Record<CardFit, string> = {
    whole: 'Fits the graphics card',
    part: 'Fits, partly on the graphics card',
  };

  const words = $derived(fit === 'fits' && cardFit ? ON_CARD[cardFit] : WORDS[fit]);
  const sharing = $derived(
    cardFit === 'part' ? '. The processor runs what the graphics card cannot hold, more slowly.' : '',
  );
</script>

<span class="badge {fit}" title="Needs about {size(memoryBytes)} of memory{sharing}">
  {words}{fit === 'fits' ? '' : `: needs ${size(memoryBytes)} of memory`}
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
