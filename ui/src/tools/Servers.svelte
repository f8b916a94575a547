<!-- The MCP servers: their list, and the form that adds or changes one. -->
<script lang="ts" module>
  /** A form that the dialog was closed on is there again when it opens. */
  let editing = $state.raw<'form' | 'json' | ServerInfo>();
</script>

<script lang="ts">
  import { onMount, tick } from 'svelte';
  import type { ServerInfo } from '../api';
  import Dialog from '../components/Dialog.svelte';
  import { tools } from '../state/tools.svelte';
  import PastedServers from './PastedServers.svelte';
  import ServerForm from './ServerForm.svelte';
  import ServerRow from './ServerRow.svelte';

  const { onclose }: { onclose: () => void } = $props();

  /** No event tells of a server's error output, or of its end. */
  const LOOK_EVERY_MS = 1000;

  let add = $state<HTMLElement>();

  async function ondone() {
    editing = undefined;
    await tick();
    add?.focus();
  }

  onMount(() => {
    const timer = setInterval(() => tools.refresh(), LOOK_EVERY_MS);
    return () => clearInterval(timer);
  });
</script>

<Dialog title="MCP servers" {onclose}>
  {#if editing === 'json'}
    <PastedServers {ondone} />
  {:else if editing}
    <ServerForm server={editing === 'form' ? undefined : editing} {ondone} />
  {:else}
    <p class="soft">
      A server gives the model tools, such as reading your files. They are off until you choose them for a
      chat, under Tools in its preset menu, and each call asks you first.
    </p>
    {#each tools.servers as server (server.name)}
      <ServerRow {server} onedit={() => (editing = server)} />
    {/each}
    <div class="buttons">
      <button class="button" onclick={() => (editing = 'json')}>Paste JSON…</button>
      <button class="button primary" bind:this={add} onclick={() => (editing = 'form')}>Add a server…</button>
    </div>
  {/if}
</Dialog>

<style>
  .buttons {
    display: flex;
    justify-content: end;
    gap: 8px;
    margin-top: 16px;
  }
</style>
