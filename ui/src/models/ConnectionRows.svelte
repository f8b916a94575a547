<!-- The proxy and the mirror through which the hub is reached. -->
<script lang="ts">
  import { call } from '../api';
  import TextRow from '../components/TextRow.svelte';
  import { library } from './library.svelte';

  const connection = $derived(library.inventory?.connection);
</script>

{#if connection}
  <TextRow
    name="Proxy"
    hint={connection.proxyIsOverridden
      ? 'A variable such as HTTPS_PROXY is set, and is used instead.'
      : 'HTTP or SOCKS, if your network needs one.'}
    placeholder="http://host:8080"
    onsave={(address) => library.after(call('set_proxy', { address }))}
    saved={connection.proxy}
  />
  <TextRow
    name="Mirror"
    hint={connection.mirrorIsOverridden
      ? 'The HF_ENDPOINT variable is set, and is used instead.'
      : 'Asked in place of Hugging Face, and given your access token.'}
    placeholder="https://huggingface.co"
    onsave={(address) => library.after(call('set_mirror', { address }))}
    saved={connection.mirror}
  />
{/if}
