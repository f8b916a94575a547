<!-- The proxy and the mirror through which the hub is reached. -->
<script lang="ts">
  import AddressRow from './AddressRow.svelte';
  import { library } from './library.svelte';

  const connection = $derived(library.inventory?.connection);
</script>

{#if connection}
  <AddressRow
    name="Proxy"
    hint={connection.proxyIsOverridden
      ? 'A variable such as HTTPS_PROXY is set, and is used instead.'
      : 'HTTP or SOCKS, if your network needs one.'}
    placeholder="http://host:8080"
    command="set_proxy"
    saved={connection.proxy}
  />
  <AddressRow
    name="Mirror"
    hint={connection.mirrorIsOverridden
      ? 'The HF_ENDPOINT variable is set, and is used instead.'
      : 'Asked in place of Hugging Face, and given your access token.'}
    placeholder="https://huggingface.co"
    command="set_mirror"
    saved={connection.mirror}
  />
{/if}
