<!-- A switch for each source of tools that a preset can have. -->
<script lang="ts">
  import SettingRow from '../components/SettingRow.svelte';
  import { tools } from '../state/tools.svelte';
  import { CALCULATOR, stateOf } from './words';

  const { chosen, onchange }: { chosen: string[]; onchange: (name: string, isOn: boolean) => void } =
    $props();

  const sources = $derived([
    { name: CALCULATOR, hint: 'A built-in tool for arithmetic, units and dates. It needs no approval.' },
    ...tools.servers.map((server) => ({ name: server.name, hint: `MCP server · ${stateOf(server)}` })),
    ...chosen
      .filter((name, index) => name !== CALCULATOR && !tools.named(name) && chosen.indexOf(name) === index)
      .map((name) => ({ name, hint: 'No server has this name any more.' })),
  ]);
</script>

{#each sources as { name, hint } (name)}
  <SettingRow {name} {hint}>
    <input
      type="checkbox"
      role="switch"
      aria-label="Use {name}"
      checked={chosen.includes(name)}
      onchange={({ currentTarget }) => onchange(name, currentTarget.checked)}
    />
  </SettingRow>
{/each}
