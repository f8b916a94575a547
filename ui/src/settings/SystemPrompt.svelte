<!-- It is saved as it is typed, so that no way of closing the dialog or the app loses it. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import SettingRow from '../components/SettingRow.svelte';

  const { value, onchange }: { value: string; onchange: (value: string) => Promise<void> } = $props();

  let typed = $state(untrack(() => value));
  let isSaving = false;

  /** What is typed during a save goes with the next. */
  async function type(text: string) {
    typed = text;
    if (isSaving) return;
    isSaving = true;
    const save = onchange;
    try {
      for (let saved; saved !== typed;) await save((saved = typed));
    } finally {
      isSaving = false;
    }
  }
</script>

<SettingRow name="System prompt" hint="Given to the model at the start of the chat." />
<textarea
  class="field"
  aria-label="System prompt"
  placeholder="For example: Answer briefly, in plain words."
  rows="4"
  dir="auto"
  bind:value={() => typed, type}></textarea>

<style>
  textarea {
    display: block;
    width: 100%;
    margin-bottom: 6px;
    padding: 8px 10px;
    resize: vertical;
  }
</style>
