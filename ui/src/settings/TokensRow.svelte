<!-- A number of tokens, which may be left empty. -->
<script lang="ts">
  import SettingRow from '../components/SettingRow.svelte';

  interface Props {
    name: string;
    hint: string;
    /** What empty means. */
    unset: string;
    value: number | null;
    onchange: (value: number | null) => Promise<void>;
  }

  const { name, hint, unset, value, onchange }: Props = $props();

  const MOST = 2 ** 24;

  async function change(field: HTMLInputElement) {
    try {
      await onchange(field.value ? Math.min(MOST, Math.max(0, Math.round(field.valueAsNumber))) : null);
    } finally {
      field.value = String(value ?? '');
    }
  }
</script>

<SettingRow {name} {hint}>
  <input
    class="field"
    type="number"
    aria-label={name}
    placeholder={unset}
    {value}
    onchange={({ currentTarget }) => change(currentTarget)}
  />
</SettingRow>

<style>
  input::-webkit-inner-spin-button {
    appearance: none;
  }
</style>
