<!-- The next steps after a failure. -->
<script lang="ts">
  import type { NextStep } from '../nextSteps';

  const { steps, onchoose }: { steps: NextStep[]; onchoose?: () => void } = $props();

  function choose({ run }: NextStep) {
    onchoose?.();
    void run();
  }
</script>

{#each steps as step (step.label)}
  <button class="button" onclick={() => choose(step)}>{step.label}</button>
{/each}
