<!-- Says which of the visible chat's tools the model will not be told of. -->
<script lang="ts">
  import { call } from '../api';
  import Notice from '../components/Notice.svelte';
  import { model } from '../state/model.svelte';
  import { presets } from '../state/presets.svelte';
  import { session } from '../state/session.svelte';
  import { tools } from '../state/tools.svelte';
  import { CALCULATOR } from './words';
</script>

{#if presets.inUse.tools?.length && model.ready?.callsTools === false}
  <Notice kind="warning">
    {model.current?.name} cannot call tools, and answers without them. Gemma 4 can.
  </Notice>
{/if}
{#each presets.inUse.tools?.filter((name) => name !== CALCULATOR) ?? [] as name, index (index)}
  {const server = $derived(tools.named(name))}
  {#if !server}
    <Notice kind="warning">
      This chat uses the tools of “{name}”, and no server has that name.
      {#snippet actions()}
        <button class="button" onclick={() => presets.switchTool(name, false)}>Turn off</button>
      {/snippet}
    </Notice>
  {:else if server.state.kind === 'failed'}
    <Notice kind="warning">
      The model does not have the tools of “{name}”. {server.state.cause}
      {#snippet actions()}
        <button class="button" onclick={() => (session.dialog = 'servers')}>Manage servers…</button>
        <button class="button" onclick={() => call('restart_server', { name })}>Try again</button>
      {/snippet}
    </Notice>
  {/if}
{/each}
