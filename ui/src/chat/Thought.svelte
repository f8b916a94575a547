<script lang="ts">
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import Spinner from '../components/Spinner.svelte';
  import Markdown from '../markdown/Markdown.svelte';
  import { lapse } from '../words';

  const { text, milliseconds, ongoing }: { text: string; milliseconds: number; ongoing: boolean } = $props();

  /** Open while it is being thought, unless the reader says otherwise. */
  let chosen = $state<boolean>();
  const open = $derived(chosen ?? ongoing);
</script>

<div class="thought soft">
  <button aria-expanded={open} onclick={() => (chosen = !open)}>
    {#if ongoing}<Spinner />{/if}
    {ongoing ? 'Thinking' : 'Thought'} for {lapse(milliseconds)}
    <span class={['arrow', { open }]}><ChevronRight size={14} aria-hidden="true" /></span>
  </button>
  {#if open}<div class="text"><Markdown {text} /></div>{/if}
</div>

<style>
  .thought {
    margin-bottom: 6px;
  }

  button {
    display: flex;
    align-items: center;
    gap: 6px;
    height: 26px;
    border-radius: 4px;
    font-variant-numeric: tabular-nums;
  }

  button:hover {
    color: var(--text);
  }

  .arrow {
    display: flex;
  }

  .open {
    rotate: 90deg;
  }

  .text {
    margin: 4px 0 10px;
    padding-inline-start: 14px;
    border-inline-start: 2px solid var(--line);
  }
</style>
