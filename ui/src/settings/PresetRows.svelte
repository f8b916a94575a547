<!-- The rows of one preset: the default, one of the list, or the copy that a chat or a project has. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { type NamedPreset, messageOf } from '../api';
  import Notice from '../components/Notice.svelte';
  import SettingRow from '../components/SettingRow.svelte';
  import { library } from '../models/library.svelte';
  import { inTurn } from '../state/inTurn';
  import { withTool } from '../state/presets.svelte';
  import ToolChoice from '../tools/ToolChoice.svelte';
  import SamplingRows from './SamplingRows.svelte';
  import SystemPrompt from './SystemPrompt.svelte';
  import TokensRow from './TokensRow.svelte';

  interface Props {
    /** As it is at first. For another preset, mount the rows anew. */
    initial: NamedPreset;
    /** The default has no name to change and no tools, and its model is the one in the header. */
    isDefault?: boolean;
    save: (preset: NamedPreset, old: NamedPreset) => Promise<void>;
  }

  const props: Props = $props();
  // A save may end after another preset has been turned to, and must still go to this one.
  const { initial, isDefault, save } = untrack(() => ({ ...props }));

  let preset = $state.raw(initial);
  let problem = $state('');
  const next = inTurn();

  function change(changes: Partial<NamedPreset> | (() => NamedPreset)): Promise<void> {
    return next(async () => {
      const changed = typeof changes === 'function' ? changes() : { ...preset, ...changes };
      await save(changed, preset);
      preset = changed;
    });
  }

  async function rename(field: HTMLInputElement) {
    problem = await change({ name: field.value.trim() }).then(() => '', messageOf);
    field.value = preset.name;
  }
</script>

{#if !isDefault}
  <SettingRow name="Preset name">
    <input
      class="field"
      aria-label="Preset name"
      dir="auto"
      maxlength="100"
      value={preset.name}
      onchange={({ currentTarget }) => rename(currentTarget)}
    />
  </SettingRow>
  {#if problem}<Notice kind="error">{problem}</Notice>{/if}
{/if}
<SystemPrompt value={preset.systemPrompt} onchange={(systemPrompt) => change({ systemPrompt })} />
{#if !isDefault}
  <SettingRow name="Model" hint="It is loaded when an answer needs it.">
    <select
      class="field"
      aria-label="Model"
      value={preset.model ?? ''}
      onchange={({ currentTarget }) => change({ model: currentTarget.value || null })}
    >
      <option value="">Whichever is in use</option>
      {#each library.usable as { name, title } (name)}<option value={name}>{title}</option>{/each}
      {#if preset.model && !library.usable.some(({ name }) => name === preset.model)}
        <option value={preset.model}>{preset.model} (missing)</option>
      {/if}
    </select>
  </SettingRow>
{/if}
<SettingRow name="Thinking" hint="A model that can think does so before it answers.">
  <input
    type="checkbox"
    role="switch"
    aria-label="Thinking"
    checked={preset.think}
    onchange={({ currentTarget }) => change({ think: currentTarget.checked })}
  />
</SettingRow>
<TokensRow
  name="Longest answer"
  hint="In tokens, the thought included."
  unset="No limit"
  value={preset.answerLimit}
  onchange={(answerLimit) => change({ answerLimit })}
/>
<SamplingRows own={preset.sampling} onchange={(sampling) => change({ sampling })} />
{#if !isDefault}
  <ToolChoice
    chosen={preset.tools ?? []}
    onchange={(name, isOn) => change(() => withTool(preset, name, isOn))}
  />
{/if}

<style>
  .field {
    flex: none;
    width: 190px;
  }
</style>
