<!-- Counts down a long wait. It says nothing of a short one, or of one that is overdue. -->
<script lang="ts">
  import { onMount } from 'svelte';
  import { roughly } from '../words';

  /** By `performance.now()`. */
  const { endsAt }: { endsAt: number } = $props();

  const FEWEST_SECONDS = 5;

  let now = $state(performance.now());
  const seconds = $derived((endsAt - now) / 1000);

  onMount(() => {
    const timer = setInterval(() => (now = performance.now()), 1000);
    return () => clearInterval(timer);
  });
</script>

{#if seconds >= FEWEST_SECONDS}<span>· {roughly(seconds)} left</span>{/if}
