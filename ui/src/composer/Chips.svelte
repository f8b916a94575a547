<script lang="ts">
  import X from '@lucide/svelte/icons/x';
  import Spinner from '../components/Spinner.svelte';
  import type { Draft } from '../state/draft.svelte';
  import Chip from './Chip.svelte';
  import { focusComposer } from './focus';
  import ReadingTime from './ReadingTime.svelte';
  import WayMenu from './WayMenu.svelte';

  const { draft }: { draft: Draft } = $props();
</script>

{#if draft.attachments.length + draft.arriving.length > 0}
  <ul aria-label="Attachments">
    {#each draft.attachments as attached (attached.id)}
      {const long = $derived(draft.usage?.longFiles.find((it) => it.attachment === attached.id))}
      <li class="chip">
        <Chip {draft} {attached} />
        {#if long}<WayMenu {draft} {attached} {long} />{:else}<ReadingTime
            chat={draft.chat}
            {attached}
          />{/if}
        <button
          class="remove"
          aria-label="Remove {attached.name}"
          title="Remove"
          onclick={() => draft.detach(attached).then(focusComposer)}
        >
          <X size={12} strokeWidth={2.5} aria-hidden="true" />
        </button>
      </li>
    {/each}
    {#each draft.arriving as { ticket, name } (ticket)}
      <li class="arriving card soft">
        <Spinner /><span class="clipped">Reading {name}…</span>
        <button
          class="remove"
          aria-label="Stop reading {name}"
          title="Stop"
          onclick={() => draft.stopAttaching(ticket).then(focusComposer)}
        >
          <X size={12} strokeWidth={2.5} aria-hidden="true" />
        </button>
      </li>
    {/each}
  </ul>
{/if}

<style>
  ul {
    display: flex;
    flex-wrap: wrap;
    gap: 10px;
    max-height: 150px;
    padding: 12px 12px 0;
    overflow-y: auto;
    list-style: none;
  }

  .chip,
  .arriving {
    position: relative;
  }

  .remove {
    position: absolute;
    z-index: 2;
    top: -7px;
    right: -7px;
    display: grid;
    place-items: center;
    width: 22px;
    height: 22px;
    border: 2px solid var(--ground-raised);
    border-radius: 50%;
    background: var(--text-soft);
    color: var(--ground);
  }

  .remove:hover {
    background: var(--text);
  }
</style>
