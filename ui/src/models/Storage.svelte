<!-- Where models are kept and looked for, and the token that opens gated ones. -->
<script lang="ts">
  import { type Storage, type TokenSource, call } from '../api';
  import Notice from '../components/Notice.svelte';
  import SettingRow from '../components/SettingRow.svelte';
  import { library } from './library.svelte';
  import TokenForm from './TokenForm.svelte';
  import { size } from './words';

  const { storage }: { storage: Storage } = $props();

  const TOKENS: Record<TokenSource, string> = {
    environment: 'Bezel uses the one in the HF_TOKEN variable.',
    memory: 'This system has no keychain, so Bezel remembers it only until you quit.',
    keychain: 'It is kept in your system’s keychain.',
    login: 'Bezel uses the one that you signed in to Hugging Face with.',
  };

  const free = $derived(storage.freeBytes === null ? '' : ` · ${size(storage.freeBytes)} free`);
</script>

<section>
  <h3>Downloads</h3>
  <SettingRow
    name={storage.isDefault ? 'The Hugging Face cache' : 'Your folder'}
    hint={storage.downloadFolder + free}
  >
    {#if !storage.isDefault}
      <button class="button quiet" onclick={() => library.after(call('reset_download_folder'))}>Reset</button>
    {/if}
    <button class="button" onclick={() => library.after(call('choose_download_folder'))}>Change…</button>
  </SettingRow>
  {#if !storage.isAvailable}
    <Notice kind="warning">This folder is not available. Plug its drive in, or choose another.</Notice>
  {/if}
</section>

<section>
  <h3>Models you already have</h3>
  <p class="soft">
    Bezel looks in the Hugging Face cache, in the folders of LM Studio, Jan and Ollama, and in any that you
    add. It uses models where they lie, and never deletes one that it did not download.
  </p>
  {#each storage.addedFolders as folder (folder)}
    <SettingRow name={folder}>
      <button class="button" onclick={() => library.after(call('forget_model_folder', { folder }))}>
        Stop listing
      </button>
    </SettingRow>
  {/each}
</section>

<section>
  <h3>Access token</h3>
  <p class="soft">
    {storage.token
      ? TOKENS[storage.token]
      : 'Only gated and private models need one. It is sent to Hugging Face alone, or to your mirror.'}
  </p>
  {#if storage.token === 'memory' || storage.token === 'keychain'}
    <div>
      <button class="button" onclick={() => library.after(call('set_hub_token', { token: null }))}>
        Forget the token
      </button>
    </div>
  {:else if storage.token !== 'environment'}
    <TokenForm />
  {/if}
</section>

<style>
  section {
    display: grid;
    gap: 6px;
    margin-bottom: 8px;
  }
</style>
