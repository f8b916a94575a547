<!-- The key that callers of the local API must send. It is never shown again. -->
<script lang="ts">
  import { type KeyState, call, messageOf } from '../api';
  import Notice from '../components/Notice.svelte';
  import SettingRow from '../components/SettingRow.svelte';

  const { kept, onchange }: { kept: KeyState; onchange: () => Promise<void> } = $props();

  const HINTS: Record<KeyState, string | undefined> = {
    none: 'Without one, any program on this computer can call it.',
    keychain: 'Programs must send it. It is kept in your system’s keychain.',
    memory: 'Programs must send it. This system has no keychain, so Bezel remembers it only until you quit.',
    lost: undefined,
  };

  let typed = $state('');
  let problem = $state('');

  async function set(key: string | null): Promise<void> {
    try {
      await call('set_api_key', { key });
      typed = problem = '';
    } catch (error) {
      problem = messageOf(error);
    }
    await onchange();
  }

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    void set(typed);
  }
</script>

<SettingRow name="Key" hint={HINTS[kept]}>
  {#if kept === 'keychain' || kept === 'memory'}
    <button class="button" onclick={() => set(null)}>Remove key</button>
  {:else}
    <form onsubmit={submit}>
      <input class="field" type="password" aria-label="API key" autocomplete="off" bind:value={typed} />
      <button class="button" disabled={!typed.trim()}>Set key</button>
    </form>
  {/if}
</SettingRow>
{#if problem}
  <Notice kind="error">{problem}</Notice>
{:else if kept === 'lost'}
  <Notice kind="error">
    The API is off, since its key could not be read from a keychain. Set it again.
    {#snippet actions()}
      <button class="button" onclick={() => set(null)}>Go on without a key</button>
    {/snippet}
  </Notice>
{/if}

<style>
  form {
    display: flex;
    flex: none;
    gap: 6px;
    width: 190px;
  }

  input {
    flex: 1;
    min-width: 0;
  }
</style>
