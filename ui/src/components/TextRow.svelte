<!-- A text that is saved as soon as it has been typed, or refused with the reason. -->
<script lang="ts">
  import { onDestroy } from 'svelte';
  import { messageOf } from '../api';
  import Notice from './Notice.svelte';
  import SettingRow from './SettingRow.svelte';

  interface Props {
    name: string;
    hint: string;
    placeholder: string;
    saved: string | null;
    onsave: (text: string) => Promise<unknown>;
  }

  const { name, hint, placeholder, saved, onsave }: Props = $props();

  /** What has been typed and is yet to be saved. */
  let typed = $state<string>();
  let problem = $state('');

  async function save(): Promise<void> {
    const text = typed;
    if (text === undefined) return;
    await onsave(text);
    if (typed === text) typed = undefined;
    problem = '';
  }

  // Escape closes the dialog without a change event. A refusal then shows as a toast.
  onDestroy(() => void (problem || save()));
</script>

<SettingRow {name} {hint}>
  <input
    class="field"
    aria-label={name}
    {placeholder}
    spellcheck="false"
    autocapitalize="off"
    bind:value={() => typed ?? saved ?? '', (text) => ([typed, problem] = [text, ''])}
    onchange={() => save().catch((error) => (problem = messageOf(error)))}
  />
</SettingRow>
{#if problem}<Notice kind="error">{problem}</Notice>{/if}

<style>
  input {
    flex: none;
    width: 190px;
  }
</style>
