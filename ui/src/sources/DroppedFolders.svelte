<!-- What is to become of the folders, or the many files, that were dropped on a chat or a project. -->
<script lang="ts">
  import X from '@lucide/svelte/icons/x';
  import IconButton from '../components/IconButton.svelte';
  import Notice from '../components/Notice.svelte';
  import { count, someOf } from '../words';
  import { dropped } from './folders.svelte';

  interface Props {
    chat: number;
    onchosen?: () => void;
    /** Sets a table up for this many files. */
    ontable?: (files: number) => void;
  }

  const { chat, onchosen, ontable }: Props = $props();

  const MOST_FILES_A_MESSAGE = 50;

  const waiting = $derived(dropped.waiting?.chat === chat ? dropped.waiting : undefined);

  function choose(act: () => unknown) {
    act();
    onchosen?.();
  }
</script>

{#if waiting}
  {const files = $derived(waiting.files)}
  <Notice>
    {#if waiting.type === 'manyFiles'}
      That is {count(files, 'file')}, and a message takes at most {MOST_FILES_A_MESSAGE}.
    {:else}
      Search <bdi>{someOf(waiting.names)}</bdi> whenever you ask? The files stay where they are.
    {/if}
    {#snippet actions()}
      {#if waiting.type === 'foldersDropped'}
        <button class="button primary" onclick={() => choose(() => dropped.take('search'))}>
          Search the folder
        </button>
      {/if}
      {#if files > 1 && ontable}
        <button class="button" onclick={() => ontable(files)}>Fill a table…</button>
      {/if}
      {#if files > 0 && files <= MOST_FILES_A_MESSAGE}
        <button class="button" onclick={() => choose(() => dropped.take('attach'))}>
          Attach {count(files, 'file')}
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
