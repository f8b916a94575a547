<!-- Under an answer: each quotation that was looked for in its sources, and each citation of none. -->
<script lang="ts">
  import CircleAlert from '@lucide/svelte/icons/circle-alert';
  import SearchCheck from '@lucide/svelte/icons/search-check';
  import type { Check } from '../api';
  import { isFault, verdictOn } from './words';

  const { checks }: { checks: Check[] } = $props();

  const listed = $derived(checks.filter(verdictOn));
</script>

{#if listed.length > 0}
  <ul class="checks small" aria-label="Checks against the sources">
    {#each listed as check, index (index)}
      {const Icon = $derived(isFault(check) ? CircleAlert : SearchCheck)}
      <li class={isFault(check) ? 'fault' : 'soft'}>
        <Icon size={14} aria-hidden="true" />
        <span class="clipped" title={check.written}>
          {verdictOn(check)}: <bdi>{check.type === 'quotation' ? `“${check.written}”` : check.written}</bdi>
        </span>
      </li>
    {/each}
  </ul>
{/if}

<style>
  ul {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 2px;
    margin: 8px 0 2px;
    padding: 0;
    list-style: none;
  }

  li {
    display: flex;
    align-items: center;
    gap: 6px;
  }

  .fault {
    color: var(--danger);
  }
</style>
