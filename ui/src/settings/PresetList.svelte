<!-- Chooses a preset of the list to change, and adds and deletes them. -->
<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import Trash from '@lucide/svelte/icons/trash';
  import { tick } from 'svelte';
  import type { NamedPreset } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import SettingRow from '../components/SettingRow.svelte';
  import { presets } from '../state/presets.svelte';
  import { session } from '../state/session.svelte';
  import PresetRows from './PresetRows.svelte';

  /** By its place, which a new name does not change. -1 is the default. */
  let place = $state(-1);
  let chooser = $state<HTMLSelectElement>();
  const listed = $derived(presets.list[place]);

  async function add() {
    await presets.save({ ...(listed ?? presets.default), name: presets.freeName() }, null);
    place = presets.list.length - 1;
    await tick();
    const field = document.querySelector<HTMLInputElement>('input[aria-label="Preset name"]');
    field?.focus();
    field?.select();
  }

  async function remove(preset: NamedPreset) {
    place = -1;
    chooser?.focus();
    await presets.delete(preset);
  }

  function saveDefault({ systemPrompt, sampling, think, answerLimit }: NamedPreset) {
    return session.change({ systemPrompt, sampling, think, answerLimit });
  }

  const hint = $derived.by(() => {
    if (listed) return 'A chat that has it already keeps it as it was.';
    if (presets.chosen) return `For chats with no preset. The open chat has “${presets.chosen.name}”.`;
    return 'For every chat that has no other.';
  });
</script>

<SettingRow name="Preset" {hint}>
  {#if listed}<IconButton icon={Trash} label="Delete this preset" onclick={() => remove(listed)} />{/if}
  <IconButton icon={Plus} label="New preset from this one" onclick={add} />
  <select class="field" aria-label="Preset" bind:value={place} bind:this={chooser}>
    <option value={-1}>Default</option>
    {#each presets.list as { name }, index (index)}<option value={index}>{name}</option>{/each}
  </select>
</SettingRow>
{#key place}
  {#if listed}
    <PresetRows initial={listed} save={(preset, old) => presets.save(preset, old.name)} />
  {:else}
    <PresetRows initial={presets.default} isDefault save={saveDefault} />
  {/if}
{/key}
