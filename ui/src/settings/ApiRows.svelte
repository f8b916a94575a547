<!-- The switch for the local API, where to find it, and who may call it. -->
<script lang="ts">
  import { onMount } from 'svelte';
  import { type KeyState, type Settings, call, messageOf } from '../api';
  import Notice from '../components/Notice.svelte';
  import SettingRow from '../components/SettingRow.svelte';
  import TextRow from '../components/TextRow.svelte';
  import { session } from '../state/session.svelte';
  import ApiKeyRow from './ApiKeyRow.svelte';

  /** That of `bezel-cli serve` too. */
  const DEFAULT_PORT = 8642;

  const port = $derived(session.settings.apiPort);
  let url = $state<string | null>(null);
  let problem = $state('');
  let key = $state<KeyState>('none');

  const address = $derived(`Give them the base URL ${url} and ${key === 'none' ? 'any' : 'your'} key.`);

  async function look(): Promise<void> {
    key = await call('api_key_state');
    try {
      [url, problem] = [await call('api_url'), ''];
    } catch (error) {
      [url, problem] = [null, messageOf(error)];
    }
  }

  async function change(changes: Partial<Settings>): Promise<void> {
    await session.change(changes);
    await look();
  }

  const listed = (text: string) => text.split(/[\s,]+/).filter(Boolean);

  onMount(look);
</script>

<SettingRow
  name="Local API"
  hint="Lets programs on this computer use your model as they would OpenAI’s or Anthropic’s."
>
  <input
    type="checkbox"
    role="switch"
    aria-label="Local API"
    checked={port !== null}
    onchange={({ currentTarget }) => change({ apiPort: currentTarget.checked ? DEFAULT_PORT : null })}
  />
</SettingRow>
{#if port !== null}
  <SettingRow name="Port" hint={url ? address : undefined}>
    <input
      class="field"
      type="number"
      aria-label="Port"
      required
      min="1"
      max="65535"
      value={port}
      onchange={({ currentTarget }) =>
        currentTarget.reportValidity() && change({ apiPort: currentTarget.valueAsNumber })}
    />
  </SettingRow>
  {#if problem && key !== 'lost'}<Notice kind="error">{problem} Choose another port.</Notice>{/if}
  <ApiKeyRow kept={key} onchange={look} />
  <TextRow
    name="Allowed origins"
    hint="Web pages and browser extensions that may call it, with commas between."
    placeholder="Only localhost"
    saved={session.settings.apiOrigins.join(', ')}
    onsave={(text) => change({ apiOrigins: listed(text) })}
  />
  <TextRow
    name="Allowed hosts"
    hint="Other names for this computer, such as a container’s host.docker.internal."
    placeholder="Only localhost"
    saved={session.settings.apiHosts.join(', ')}
    onsave={(text) => change({ apiHosts: listed(text) })}
  />
  <SettingRow
    name="Load models on request"
    hint="A program that names another of your models replaces the one in use."
  >
    <input
      type="checkbox"
      role="switch"
      aria-label="Load models on request"
      checked={session.settings.apiLoadsModels}
      onchange={({ currentTarget }) => change({ apiLoadsModels: currentTarget.checked })}
    />
  </SettingRow>
{/if}
