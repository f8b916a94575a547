<!-- Adds a server, or changes one. -->
<script lang="ts" module>
  /** What has been typed, until it is saved or cancelled. */
  let unsaved:
    (Record<'name' | 'command' | 'args' | 'url' | 'secrets', string> & Pick<Transport, 'type'>) | undefined;
</script>

<script lang="ts">
  import { untrack } from 'svelte';
  import { type ServerInfo, type Transport, call } from '../api';
  import Notice from '../components/Notice.svelte';
  import Form from './Form.svelte';
  import { consequenceOf, lines, pairs } from './words';

  const props: { server?: ServerInfo; ondone: () => void } = $props();

  const old = untrack(() => props.server);
  const program = old?.transport.type === 'stdio' ? old.transport : undefined;

  const typed = $state(
    unsaved ?? {
      name: old?.name ?? '',
      type: old?.transport.type ?? 'stdio',
      command: program?.command ?? '',
      args: program?.args.join('\n') ?? '',
      url: old?.transport.type === 'http' ? old.transport.url : '',
      secrets: old?.secretNames.map((it) => it + (program ? '=' : ': ')).join('\n') ?? '',
    },
  );
  unsaved = typed;
  const { name, type, command, args, url, secrets } = $derived(typed);

  const transport = $derived.by((): Transport => {
    if (type === 'http') return { type, url: url.trim() };
    // Pasted arguments may be empty or hold a line break, which lines cannot show.
    const list = program && args === program.args.join('\n') ? program.args : lines(args);
    return { type, command: command.trim(), args: list, cwd: program?.cwd ?? null };
  });

  function ondone() {
    unsaved = undefined;
    props.ondone();
  }

  async function save() {
    const server = { name, transport, secrets: pairs(secrets, type === 'http' ? ':' : '=') };
    await (old ? call('change_server', { server }) : call('add_servers', { servers: [server] }));
  }
</script>

<Form action={old ? 'Save and restart' : type === 'http' ? 'Add and connect' : 'Add and run'} {save} {ondone}>
  <div class="pair">
    <label>
      Name
      <input
        class="field"
        name="name"
        required
        maxlength="64"
        dir="auto"
        readonly={!!old}
        bind:value={typed.name}
      />
    </label>
    <label>
      Kind
      <select class="field" name="type" bind:value={typed.type}>
        <option value="stdio">A program on this computer</option>
        <option value="http">A web address</option>
      </select>
    </label>
  </div>
  {#if type === 'stdio'}
    <label>
      Command
      <input
        class="field code"
        name="command"
        required
        spellcheck="false"
        placeholder="npx"
        bind:value={typed.command}
      />
    </label>
    <label>
      Arguments, one on each line
      <textarea class="field code" name="args" rows="3" spellcheck="false" bind:value={typed.args}></textarea>
    </label>
  {:else}
    <label>
      Address
      <input
        class="field code"
        name="url"
        type="url"
        required
        placeholder="https://example.com/mcp"
        bind:value={typed.url}
      />
    </label>
  {/if}
  <label>
    {type === 'http' ? 'Headers' : 'Environment variables'}
    <textarea
      class="field code"
      name="secrets"
      rows="2"
      spellcheck="false"
      placeholder={type === 'http' ? 'Authorization: Bearer …' : 'API_KEY=…'}
      bind:value={typed.secrets}></textarea>
    <span class="soft small">
      Their values are kept in your keychain.{old?.secretNames.length
        ? ' Leave one empty to keep it as it is.'
        : ''}
    </span>
  </label>
  <Notice kind="warning">{consequenceOf(transport)}</Notice>
</Form>

<style>
  .pair {
    display: grid;
    grid-template-columns: 1fr 1fr;
    gap: 12px;
  }
</style>
