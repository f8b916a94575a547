<!-- One server: its state, what each of its tools may do, and its error output. -->
<script lang="ts">
  import Pencil from '@lucide/svelte/icons/pencil';
  import RefreshCw from '@lucide/svelte/icons/refresh-cw';
  import Trash from '@lucide/svelte/icons/trash';
  import { type Permission, type ServerInfo, call } from '../api';
  import Fold from '../chat/Fold.svelte';
  import IconButton from '../components/IconButton.svelte';
  import Notice from '../components/Notice.svelte';
  import { placeOf, stateOf } from './words';

  const { server, onedit }: { server: ServerInfo; onedit: () => void } = $props();

  const { name, state: now } = $derived(server);
  let removing = $state(false);

  function permit(tool: string, permission: string) {
    return call('set_permission', { server: name, tool, permission: permission as Permission });
  }
</script>

<section class="server" aria-label={name}>
  <div class="head">
    <h3 class="clipped" dir="auto">{name}</h3>
    <span class={['badge', { accent: now.kind === 'running' }]}>{stateOf(server)}</span>
    <span class="gap"></span>
    <IconButton
      icon={RefreshCw}
      label="{now.kind === 'idle' ? 'Start' : 'Restart'} {name}"
      small
      onclick={() => call('restart_server', { name })}
    />
    <IconButton icon={Pencil} label="Edit {name}" small onclick={onedit} />
    <IconButton icon={Trash} label="Remove {name}" small onclick={() => (removing = true)} />
  </div>
  <p class="code soft selectable">{placeOf(server.transport)}</p>
  {#if removing}
    <Notice kind="warning">
      Remove this server, with its secrets and what you have allowed it?
      {#snippet actions()}
        <button class="button" onclick={() => (removing = false)}>Keep</button>
        <button class="button danger" onclick={() => call('remove_server', { name })}>Remove</button>
      {/snippet}
    </Notice>
  {/if}
  {#if 'cause' in now && now.cause}
    <Notice kind={now.kind === 'failed' ? 'error' : 'info'}>{now.cause}</Notice>
  {/if}
  {#if server.secretsAreUnsaved}
    <Notice kind="warning">
      No keychain took {server.secretNames.join(', ')}. You will have to enter that again after Bezel quits.
    </Notice>
  {/if}
  <div>
    {#if server.tools.length > 0}
      <Fold label="Tools" startsOpen={false}>
        {#each server.tools as tool, index (index)}
          <div class="tool">
            <div>
              <div class="code name selectable">{tool.name}</div>
              <div class="small selectable" dir="auto">{tool.description}</div>
            </div>
            <select
              class="field name"
              aria-label="Calls of {tool.name}"
              value={tool.permission}
              onchange={({ currentTarget }) => permit(tool.name, currentTarget.value)}
            >
              <option value="ask">Ask each time</option>
              <option value="always">Always allow</option>
              <option value="never">Never allow</option>
            </select>
          </div>
        {/each}
      </Fold>
    {/if}
    {#if server.errorOutput}
      <Fold label="Error output" startsOpen={now.kind === 'failed'}>
        <p class="code selectable">{server.errorOutput.trim()}</p>
      </Fold>
    {/if}
  </div>
</section>

<style>
  .server {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    margin-top: 12px;
    padding: 10px 10px 4px 14px;
    border: 1px solid var(--line);
    border-radius: 12px;
  }

  .head {
    display: flex;
    align-items: center;
    gap: 2px;
  }

  h3 {
    margin-inline-end: 8px;
    font-size: inherit;
  }

  .gap {
    flex: 1;
  }

  .code {
    font-family: var(--font-code);
    font-size: var(--size-small);
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }

  .tool {
    display: grid;
    grid-template-columns: 1fr auto;
    align-items: start;
    gap: 16px;
    padding: 5px 0;
    overflow-wrap: anywhere;
  }

  .name {
    color: var(--text);
  }
</style>
