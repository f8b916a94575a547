<!-- A run of an answer's words, whose citations open their sources, and whose faults are marked. -->
<script lang="ts">
  import type { Check } from '../api';
  import { runsOf, verdictOn } from './words';

  interface Props {
    text: string;
    checks: Check[];
    onopen: (number: number) => void;
  }

  const { text, checks, onopen }: Props = $props();
</script>

<!-- No white space may come between the runs. -->
<!-- prettier-ignore -->
{#each runsOf(text, checks) as run, index (index)}{#if run.check?.type === 'citation'}{const { missing } = $derived(run.check)}{#each run.text.split(/(\d+)/) as piece, at (at)}{#if at % 2 === 0}{piece}{:else if missing.includes(+piece)}<span class="fault" title={verdictOn(run.check)}>{piece}</span>{:else}<button class="citation" aria-label="Open source {piece}" onclick={() => onopen(+piece)}>{piece}</button>{/if}{/each}{:else if run.check}<span class="fault" title={verdictOn(run.check)}>{run.text}</span>{:else}{run.text}{/if}{/each}

<style>
  .citation {
    padding: 0 4px;
    border-radius: 5px;
    background: var(--accent-soft);
    color: var(--accent);
    font-size: 0.88em;
    font-weight: 600;
  }

  .citation:hover {
    background: var(--accent);
    color: var(--on-accent);
  }

  .fault {
    border-bottom: 2px dotted;
    background: var(--danger-soft);
    color: var(--danger);
  }
</style>
