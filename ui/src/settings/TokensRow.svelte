<!-- A number of tokens, which may be left empty. One that is refused gives way to the old one. -->
<script lang="ts">
  import { messageOf } from '../api';
  import Notice from '../components/Notice.svelte';
  import SettingRow from '../components/SettingRow.svelte';
  import { sentence } from '../words';
  import { parseTokens } from './tokens';

  interface Props {
    name: string;
    hint: string;
    /** What empty means. */
    unset: string;
    value: number | null;
    onchange: (value: number | null) => Promise<void>;
  }

  const { name, hint, unset, value, onchange }: Props = $props();

  let problem = $state('');

  async function change(field: HTMLInputElement) {
    try {
      await onchange(parseTokens(field.value));
      problem = '';
    } catch (error) {
      problem = sentence(messageOf(error));
    }
    field.value = String(value ?? '');
  }
</script>

<SettingRow {name} {hint}>
  <input
    class="field"
    aria-label={name}
    autocomplete="off"
    spellcheck="false"
    placeholder={unset}
    {value}
    onchange={({ currentTarget }) => change(currentTarget)}
  />
</SettingRow>
{#if problem}
  <div {@attach (notice) => notice.scrollIntoView({ block: 'nearest' })}>
    <Notice kind="error">{problem} Nothing was changed.</Notice>
  </div>
{/if}

<style>
  input {
    flex: none;
    width: 190px;
  }
</style>
