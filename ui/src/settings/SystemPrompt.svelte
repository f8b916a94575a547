<script lang="ts">
  import { onDestroy } from 'svelte';
  import SettingRow from '../components/SettingRow.svelte';
  import { session } from '../state/session.svelte';

  let systemPrompt = $state(session.settings.systemPrompt);

  const save = () => void session.change({ systemPrompt });

  // Escape closes the dialog without a change event.
  onDestroy(save);
</script>

<SettingRow name="System prompt" hint="Given to the model at the start of every chat." />
<textarea
  class="field"
  aria-label="System prompt"
  placeholder="For example: Answer briefly, in plain words."
  rows="3"
  dir="auto"
  bind:value={systemPrompt}
  onchange={save}></textarea>

<style>
  textarea {
    display: block;
    width: 100%;
    margin-bottom: 6px;
    padding: 8px 10px;
    resize: vertical;
  }
</style>
