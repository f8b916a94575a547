<!-- A project's name, files, folders and preset. -->
<script lang="ts">
  import { onMount, untrack } from 'svelte';
  import { type NamedPreset, type Project, call } from '../api';
  import Dialog from '../components/Dialog.svelte';
  import { isSubmit } from '../components/keys';
  import SettingRow from '../components/SettingRow.svelte';
  import ProjectFolders from '../sources/ProjectFolders.svelte';
  import { inTurn } from '../state/inTurn';
  import { presets } from '../state/presets.svelte';
  import { projects } from '../state/projects.svelte';
  import PresetRows from './PresetRows.svelte';
  import ProjectFiles from './ProjectFiles.svelte';

  const props: { project: Project; isNew?: boolean } = $props();
  const { project, isNew } = untrack(() => ({ ...props }));

  let nameField = $state<HTMLInputElement>();
  let preset = $state.raw<NamedPreset | null>(null);
  /** Counts the presets that were chosen, each of which needs its rows anew. */
  let choices = $state(0);
  const next = inTurn();

  const onclose = () => (projects.editing = undefined);

  function rename(name: string) {
    if (name.trim()) void next(() => projects.rename(project, name));
  }

  async function give(changed: NamedPreset | null) {
    await presets.give(project.id, changed);
    preset = changed;
  }

  async function choose(name: string) {
    await give(presets.list.find((listed) => listed.name === name) ?? null);
    choices++;
  }

  onMount(async () => {
    if (isNew) nameField?.focus();
    if (isNew) nameField?.select();
    ({ preset } = await call('setup', { chat: project.id }));
  });
</script>

<Dialog title="Project" {onclose}>
  <SettingRow name="Name">
    <input
      class="field"
      aria-label="Name"
      dir="auto"
      maxlength="200"
      value={project.name}
      bind:this={nameField}
      oninput={({ currentTarget }) => rename(currentTarget.value)}
      onkeydown={(event) => isSubmit(event) && (event.preventDefault(), onclose())}
    />
  </SettingRow>
  <ProjectFiles project={project.id} />
  <ProjectFolders project={project.id} />
  <SettingRow name="Preset" hint="For those of its chats that have none of their own.">
    <select
      class="field"
      aria-label="Preset"
      value={preset?.name ?? ''}
      onchange={({ currentTarget }) => choose(currentTarget.value)}
    >
      <option value="">Default</option>
      {#each new Set([...presets.list, ...(preset ? [preset] : [])].map((it) => it.name)) as name (name)}
        <option value={name}>{name}</option>
      {/each}
    </select>
    {#if !preset}
      <button class="button" onclick={() => give({ ...presets.default, name: 'Custom' })}>Adjust</button>
    {/if}
  </SettingRow>
  {#if preset}{#key choices}<PresetRows initial={preset} save={give} />{/key}{/if}
</Dialog>

<style>
  .field {
    flex: none;
    width: 190px;
  }
</style>
