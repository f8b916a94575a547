<script lang="ts">
  import Database from '@lucide/svelte/icons/database';
  import { type CommandError, call } from './api';
  import { toasts } from './components/toasts.svelte';
  import { view } from './state/view.svelte';

  const { error }: { error: CommandError } = $props();

  const canSetAside = $derived(error.code === 'databaseDamaged' || error.code === 'databaseNewer');

  async function startAfresh() {
    const folder = await call('set_database_aside');
    toasts.show({ text: `Your old chats are kept in ${folder}`, lasting: true });
    await view.retry();
  }
</script>

<main>
  <Database size={36} strokeWidth={1.5} color="var(--danger)" aria-hidden="true" />
  <h1>Your chats cannot be opened</h1>
  <p class="selectable" role="alert">{error.message}</p>
  <p class="soft">
    Nothing has been changed.
    {#if canSetAside}If you start afresh, the file is kept in a folder of its own.{/if}
  </p>
  <div>
    <button class="button" onclick={() => call('show_data_folder')}>Show folder</button>
    <button class="button" onclick={() => view.retry()}>Try again</button>
    {#if canSetAside}<button class="button primary" onclick={startAfresh}>
        Keep it and start afresh
      </button>{/if}
  </div>
</main>

<style>
  main {
    display: grid;
    place-content: center;
    justify-items: center;
    gap: 10px;
    max-width: 540px;
    height: 100%;
    margin: auto;
    padding: 24px;
    text-align: center;
    overflow-wrap: anywhere;
  }

  h1 {
    font-size: 20px;
  }

  div {
    display: flex;
    gap: 8px;
    margin-top: 12px;
  }
</style>
