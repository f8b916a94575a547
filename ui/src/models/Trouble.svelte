<!-- Why the hub did not deliver, and what can be done about it. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import Notice from '../components/Notice.svelte';
  import type { Problem } from './library.svelte';
  import TokenForm from './TokenForm.svelte';

  interface Props {
    problem: Problem;
    onretry: () => void;
    /** More buttons. */
    waysOut?: Snippet;
  }

  const { problem, onretry, waysOut }: Props = $props();

  let asksForToken = $state(false);
</script>

<div class="trouble" {@attach (element) => element.scrollIntoView({ block: 'nearest' })}>
  <Notice kind="error">{problem.message}</Notice>
  {#if waysOut || problem.refused}
    <div class="ways">
      {@render waysOut?.()}
      {#if problem.refused}
        <button class="button" aria-expanded={asksForToken} onclick={() => (asksForToken = !asksForToken)}>
          Add an access token…
        </button>
      {/if}
    </div>
  {/if}
  {#if asksForToken}<TokenForm focused onsave={onretry} />{/if}
</div>

<style>
  .trouble {
    display: flex;
    flex-direction: column;
    gap: 8px;
    scroll-margin: 24px;
  }

  .ways {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
  }
</style>
