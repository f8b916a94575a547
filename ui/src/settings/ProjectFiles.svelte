<!-- The files that every chat of a project sees. To the app they are those of a draft. -->
<script lang="ts">
  import X from '@lucide/svelte/icons/x';
  import { onMount } from 'svelte';
  import { SvelteMap } from 'svelte/reactivity';
  import { type Attached, call, on } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import SettingRow from '../components/SettingRow.svelte';
  import Spinner from '../components/Spinner.svelte';
  import { inTurn } from '../state/inTurn';
  import { presets } from '../state/presets.svelte';

  const { project }: { project: number } = $props();

  let files = $state.raw<Attached[]>([]);
  let adder = $state<HTMLElement>();
  /** The names of those that are being read, by ticket. */
  const arriving = new SvelteMap<number, string>();
  const next = inTurn();

  function reload() {
    return next(async () => {
      files = (await call('draft', { chat: project })).attachments;
      await presets.refresh();
    });
  }

  async function remove({ id }: Attached) {
    adder?.focus();
    await call('detach', { attachment: id });
    await reload();
  }

  onMount(() => {
    void reload();
    // What is dropped on the window meanwhile goes to the project.
    const shown = call('show_project', { project });
    return () => void shown.then(() => call('show_project', { project: null }));
  });
  onMount(() => on('attaching', ({ chat, ticket, name }) => chat === project && arriving.set(ticket, name)));
  onMount(() =>
    on('attached', ({ chat, ticket }) => chat === project && reload().then(() => arriving.delete(ticket))),
  );
</script>

<SettingRow name="Files" hint="Every chat in the project sees them, and they take room in its context.">
  <button class="button" bind:this={adder} onclick={() => call('pick_attachments', { chat: project })}>
    Add files…
  </button>
</SettingRow>
{#if files.length + arriving.size > 0}
  <ul aria-label="Files">
    {#each files as file (file.id)}
      <li>
        <bdi class="clipped">{file.name}</bdi>
        <IconButton icon={X} label="Remove {file.name}" small onclick={() => remove(file)} />
      </li>
    {/each}
    {#each arriving as [ticket, name] (ticket)}
      <li class="soft">
        <Spinner /><span class="clipped">Reading {name}…</span>
        <IconButton
          icon={X}
          label="Stop reading {name}"
          small
          onclick={() => call('stop_attaching', { ticket })}
        />
      </li>
    {/each}
  </ul>
{/if}

<style>
  ul {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
    padding: 0 0 8px;
    list-style: none;
  }

  li {
    display: flex;
    align-items: center;
    gap: 6px;
    max-width: 100%;
    padding-block: 2px;
    padding-inline: 10px 2px;
    border-radius: var(--radius);
    background: var(--ground-sunken);
  }
</style>
