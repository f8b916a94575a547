<script lang="ts">
  import { onMount } from 'svelte';
  import { type DeviceChoice, call } from '../api';
  import SettingRow from '../components/SettingRow.svelte';
  import { model } from '../state/model.svelte';
  import { session } from '../state/session.svelte';
  import { deviceName, whereabouts } from '../words';

  let found = $state.raw<DeviceChoice[]>([]);

  const key = (choice: DeviceChoice | null) => (choice ? `${choice.backend}:${choice.name}` : '');
  const chosen = $derived(session.settings.device);
  /** A chosen device stays on the list when it has been unplugged. */
  const choices = $derived(
    !chosen || found.some((it) => key(it) === key(chosen)) ? found : [...found, chosen],
  );

  const hint = $derived.by(() => {
    if (model.ready) return whereabouts(model.ready);
    return model.coming ? 'Loading the model…' : 'Where the model runs.';
  });

  function onchange({ currentTarget }: { currentTarget: HTMLSelectElement }) {
    void session.change({ device: choices.find((choice) => key(choice) === currentTarget.value) ?? null });
  }

  onMount(async () => (found = (await call('devices')).map(({ choice }) => choice)));
</script>

<SettingRow name="Device" {hint}>
  <select class="field" aria-label="Device" value={key(chosen)} {onchange}>
    <option value="">Automatic</option>
    {#each choices as choice, index (index)}<option value={key(choice)}>{deviceName(choice)}</option>{/each}
  </select>
</SettingRow>
