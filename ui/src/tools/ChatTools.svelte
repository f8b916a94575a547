<!-- Chooses the tools of the visible chat. -->
<script lang="ts">
  import Dialog from '../components/Dialog.svelte';
  import SettingRow from '../components/SettingRow.svelte';
  import { presets } from '../state/presets.svelte';
  import { session } from '../state/session.svelte';
  import ToolChoice from './ToolChoice.svelte';

  const { onclose }: { onclose: () => void } = $props();
</script>

<Dialog title="This chat’s tools" width={520} {onclose}>
  <p class="soft">The model is told of the tools that are on, which takes some of its context.</p>
  <ToolChoice chosen={presets.inUse.tools ?? []} onchange={(name, isOn) => presets.switchTool(name, isOn)} />
  <SettingRow name="More tools" hint="They come from MCP servers, and ask before they run.">
    <button class="button" onclick={() => (session.dialog = 'servers')}>Manage servers…</button>
  </SettingRow>
</Dialog>

<style>
  p {
    margin-bottom: 8px;
  }
</style>
