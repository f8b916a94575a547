<!-- Adds the servers of a README's JSON, once it has shown what they are. -->
<script lang="ts" module>
  /** Kept until it is added or cancelled. */
  let pasted = $state('');
</script>

<script lang="ts">
  import { type ServerForm, call, messageOf } from '../api';
  import Notice from '../components/Notice.svelte';
  import { inTurn } from '../state/inTurn';
  import Form from './Form.svelte';
  import { consequenceOf, placeOf, unmasked } from './words';

  const props: { ondone: () => void } = $props();

  const EXAMPLE = JSON.stringify({ mcpServers: { name: { command: 'npx', args: ['…'] } } }, null, 2);

  let servers = $state.raw<ServerForm[]>([]);
  let problem = $state('');
  const next = inTurn();
  const runs = $derived(servers.length === 0 || servers.some(({ transport }) => transport.type === 'stdio'));

  function read(json: string): Promise<void> {
    return next(async () => {
      try {
        [servers, problem] = [json.trim() ? await call('read_servers', { json }) : [], ''];
      } catch (error) {
        [servers, problem] = [[], messageOf(error)];
      }
    });
  }

  function ondone() {
    pasted = '';
    props.ondone();
  }

  $effect(() => void read(pasted));
</script>

<Form
  action={runs ? 'Add and run' : 'Add and connect'}
  disabled={servers.length === 0}
  save={() => call('add_servers', { servers })}
  {ondone}
>
  <label>
    The JSON that the server’s README gives
    <textarea
      class="field code"
      name="json"
      rows="10"
      spellcheck="false"
      placeholder={EXAMPLE}
      bind:value={pasted}></textarea>
  </label>
  {#if problem}<Notice kind="error">{problem}</Notice>{/if}
  {#each servers as { name, transport, secrets } (name)}
    {const names = $derived(unmasked(Object.keys(secrets).join(', ')))}
    <div>
      <strong dir="auto">{name}</strong>
      <p class="code selectable">{placeOf(transport)}</p>
      {#if names}<p class="soft small">The values of {names} go to your keychain.</p>{/if}
    </div>
    <Notice kind="warning">{consequenceOf(transport)}</Notice>
  {/each}
</Form>
