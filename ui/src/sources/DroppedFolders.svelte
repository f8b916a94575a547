<!-- What is to become of the folders that were dropped on a chat or a project. -->
<script lang="ts">
  import X from '@lucide/svelte/icons/x';
  import IconButton from '../components/IconButton.svelte';
  import Notice from '../components/Notice.svelte';
  import { count, someOf } from '../words';
  import { dropped } from './folders.svelte';

  const { chat, onchosen }: { chat: number; onchosen?: () => void } = $props();

  const waiting = $derived(dropped.waiting?.chat === chat ? dropped.waiting : undefined);

  function choose(act: () => unknown) {
    act();
    onchosen?.();
  }
</script>

{#if waiting}
  <Notice>
    Search <bdi>{someOf(waiting.names)}</bdi> whenever you ask? The files stay where they are.
    {#snippet actions()}
      <button class="button primary" onclick={() => choose(() => dropped.take('search'))}>
        Search the folder
      </button>
      {#if waiting.files > 0}
        <button class="button" onclick={() => choose(() => dropped.take('attach'))}>
          Attach {count(waiting.files, 'file')}
        </button>
      {/if}
      <IconButton
        icon={X}
        label="Dismiss"
        small
        onclick={() => choose(() => (dropped.waiting = undefined))}
      />
    {/snippet}
  </Notice>
{/if}
