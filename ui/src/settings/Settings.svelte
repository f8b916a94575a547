<script lang="ts">
  import { actions } from '../actions';
  import { type Speculation, type Theme, call } from '../api';
  import Dialog from '../components/Dialog.svelte';
  import SettingRow from '../components/SettingRow.svelte';
  import ConnectionRows from '../models/ConnectionRows.svelte';
  import { session } from '../state/session.svelte';
  import ApiRows from './ApiRows.svelte';
  import DeviceRow from './DeviceRow.svelte';
  import PresetList from './PresetList.svelte';
  import QuickAskRows from './QuickAskRows.svelte';
  import TokensRow from './TokensRow.svelte';
  import { model } from '../state/model.svelte';
  import { tools } from '../state/tools.svelte';
  import { count } from '../words';

  const { onclose }: { onclose: () => void } = $props();

  const settings = $derived(session.settings);
  const servers = $derived(tools.servers.map(({ name }) => name).join(', '));
  const contextNow = $derived(model.ready ? ` Now ${count(model.ready.context, 'token')}.` : '');
</script>

<Dialog title="Settings" {onclose}>
  <section>
    <h3>General</h3>
    <SettingRow name="Theme">
      <select
        class="field"
        aria-label="Theme"
        value={settings.theme ?? ''}
        onchange={({ currentTarget }) => session.change({ theme: (currentTarget.value as Theme) || null })}
      >
        <option value="">Same as the system</option>
        <option value="light">Light</option>
        <option value="dark">Dark</option>
      </select>
    </SettingRow>
    <DeviceRow />
    <SettingRow name="Speculation" hint="Guesses words ahead for speed. It never changes an answer.">
      <select
        class="field"
        aria-label="Speculation"
        value={settings.speculation}
        onchange={({ currentTarget }) => session.change({ speculation: currentTarget.value as Speculation })}
      >
        <option value="auto">Automatic</option>
        <option value="lookup">Without a drafter</option>
        <option value="off">Off</option>
      </select>
    </SettingRow>
    <TokensRow
      name="Context length"
      hint="How much of a chat the model can see.{contextNow}"
      unset="What fits"
      value={settings.context}
      onchange={(context) => session.change({ context })}
    />
  </section>
  <section>
    <h3>Answers</h3>
    <PresetList />
  </section>
  <section>
    <h3>From any program</h3>
    <QuickAskRows />
  </section>
  <section>
    <h3>Tools</h3>
    <SettingRow
      name="MCP servers"
      hint={servers || 'Let the model use other programs and services, if you approve.'}
    >
      <button class="button" onclick={() => (session.dialog = 'servers')}>Manage servers…</button>
    </SettingRow>
  </section>
  <section>
    <h3>Other programs</h3>
    <ApiRows />
  </section>
  <section>
    <h3>Downloads</h3>
    <ConnectionRows />
  </section>
  <section>
    <h3>Folders and data</h3>
    <SettingRow name="Chats and settings" hint={session.dataFolder}>
      <button class="button" onclick={() => call('show_data_folder')}>Show folder</button>
    </SettingRow>
    <SettingRow name="Models" hint="What is installed, and the folders it is kept in.">
      <button class="button" onclick={actions.models}>Manage models…</button>
    </SettingRow>
    <SettingRow
      name="Archive"
      hint="Every chat, version and attachment in one file. Import also takes the exports of ChatGPT and Claude."
    >
      <button class="button" onclick={actions.importArchive}>Import…</button>
      <button class="button" onclick={actions.exportArchive}>Export…</button>
    </SettingRow>
    <SettingRow name="Log" hint="For a bug report. It holds nothing of your chats.">
      <button class="button" onclick={() => call('open_log')}>Open log</button>
    </SettingRow>
  </section>
</Dialog>

<style>
  section + section {
    margin-top: 12px;
    padding-top: 18px;
    border-top: 1px solid var(--line);
  }

  h3 {
    margin-bottom: 2px;
    font-size: inherit;
  }

  section :global(:is(select, input[type='number'])) {
    flex: none;
    width: 190px;
  }
</style>
