<!-- Changes how one chat is answered. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import Dialog from '../components/Dialog.svelte';
  import SettingRow from '../components/SettingRow.svelte';
  import { presets } from '../state/presets.svelte';
  import PresetRows from './PresetRows.svelte';

  const props: { chat: number; onclose: () => void } = $props();

  const chat = untrack(() => props.chat);
  const initial = presets.chosen ?? { ...presets.default, name: 'Custom' };
  const preset = $derived(presets.chosen ?? initial);
</script>

<Dialog title="This chat’s preset" onclose={props.onclose}>
  <PresetRows {initial} save={(changed) => presets.give(chat, changed)} />
  <SettingRow name="Other chats" hint="Changes here are for this chat alone, unless you add it to the list.">
    <button class="button" disabled={presets.isListed(preset)} onclick={() => presets.save(preset, null)}>
      Add to the presets
    </button>
  </SettingRow>
</Dialog>
