<!-- The messages after the first, folded away. It may stand inside a paragraph. -->
<script lang="ts">
  const { messages }: { messages: string[] } = $props();

  let open = $state(false);
</script>

{#if messages.length > 0}
  <button class="dotted soft" aria-expanded={open} onclick={() => (open = !open)}>
    And {messages.length} more
  </button>
  {#if open}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
    <span class="messages" role="list" tabindex="0">
      {#each messages as message (message)}<span role="listitem">{message}</span>{/each}
    </span>
  {/if}
{/if}

<style>
  button {
    display: block;
    margin-top: 2px;
  }

  .messages {
    display: grid;
    gap: 6px;
    max-height: 40vh;
    margin-top: 6px;
    overflow-y: auto;
  }
</style>
