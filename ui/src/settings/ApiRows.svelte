<!-- The switch for the local API, and where to find it. -->
<script lang="ts">
  import { onMount } from 'svelte';
  import { call, messageOf } from '../api';
  import Notice from '../components/Notice.svelte';
  import SettingRow from '../components/SettingRow.svelte';
  import { session } from '../state/session.svelte';

  /** That of `bezel-cli serve` too. */
  const DEFAULT_PORT = 8642;

  const port = $derived(session.settings.apiPort);
  let url = $state<string | null>(null);
  let problem = $state('');

  async function look(): Promise<void> {
    try {
      [url, problem] = [await call('api_url'), ''];
    } catch (error) {
      [url, problem] = [null, messageOf(error)];
    }
  }

  async function change(apiPort: number | null): Promise<void> {
    await session.change({ apiPort });
    await look();
  }

  onMount(look);
</script>

<SettingRow name="Local API" hint="Lets programs on this computer use your model as they would OpenAI’s.">
  <input
    type="checkbox"
    role="switch"
    aria-label="Local API"
    checked={port !== null}
    onchange={({ currentTarget }) => change(currentTarget.checked ? DEFAULT_PORT : null)}
  />
</SettingRow>
{#if port !== null}
  <SettingRow name="Port" hint={url ? `Give them the base URL ${url} and any key.` : undefined}>
    <input
      class="field"
      type="number"
      aria-label="Port"
      required
      min="1"
      max="65535"
      value={port}
      onchange={({ currentTarget }) => currentTarget.reportValidity() && change(currentTarget.valueAsNumber)}
    />
  </SettingRow>
  {#if problem}<Notice kind="error">{problem} Choose another port.</Notice>{/if}
{/if}
