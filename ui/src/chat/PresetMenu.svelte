<!-- The preset that a chat is answered with, and a menu to change it. -->
<script lang="ts">
  import Settings from '@lucide/svelte/icons/settings';
  import SlidersHorizontal from '@lucide/svelte/icons/sliders-horizontal';
  import Wrench from '@lucide/svelte/icons/wrench';
  import { actions } from '../actions';
  import type { NamedPreset } from '../api';
  import Popup, { type Anchor, under } from '../components/Popup.svelte';
  import PopupItem from '../components/PopupItem.svelte';
  import { toasts } from '../components/toasts.svelte';
  import { focusComposer } from '../composer/focus';
  import ChatPreset from '../settings/ChatPreset.svelte';
  import { presets } from '../state/presets.svelte';
  import { session } from '../state/session.svelte';

  const { chat }: { chat: number } = $props();

  let anchor = $state<Anchor>();
  /** The chat whose preset is being changed. */
  let adjusting = $state<number>();

  const own = $derived(presets.setup?.preset);
  const ofProject = $derived(presets.setup?.projectPreset);
  const adjusted = $derived(own && !presets.isListed(own) ? own : undefined);

  async function choose(preset: NamedPreset | null) {
    const [id, lost] = [chat, adjusted];
    await presets.give(id, preset);
    const undo = { label: 'Undo', run: () => presets.give(id, lost ?? null) };
    if (lost) toasts.show({ text: `Replaced this chat’s own “${lost.name}”`, action: undo });
    focusComposer();
  }
</script>

<button
  class="button quiet preset"
  title="Preset"
  aria-label="Preset: {presets.inUse.name}"
  aria-haspopup="menu"
  onclick={(event) => (anchor = under(event, 'right'))}
>
  <SlidersHorizontal size={15} color="var(--text-soft)" aria-hidden="true" />
  {#if presets.chosen}<bdi class="clipped">{presets.chosen.name}</bdi>{/if}
</button>

{#if anchor}
  <Popup label="Preset" {anchor} onclose={() => (anchor = undefined)}>
    <PopupItem
      label={ofProject?.name ?? 'Default'}
      hint={ofProject ? 'The project’s' : undefined}
      checked={!own}
      onclick={() => choose(null)}
    />
    {#if adjusted}<PopupItem label={adjusted.name} hint="This chat’s own" checked onclick={() => {}} />{/if}
    {#each presets.list as preset, index (index)}
      <PopupItem
        label={preset.name}
        checked={!adjusted && preset.name === own?.name}
        onclick={() => choose(preset)}
      />
    {/each}
    <hr />
    <PopupItem icon={Wrench} label="Tools…" onclick={() => (session.dialog = 'tools')} />
    <PopupItem icon={SlidersHorizontal} label="Adjust for this chat…" onclick={() => (adjusting = chat)} />
    <PopupItem icon={Settings} label="Manage presets…" onclick={actions.settings} />
  </Popup>
{/if}
{#if adjusting === chat}<ChatPreset {chat} onclose={() => (adjusting = undefined)} />{/if}

<style>
  .preset {
    max-width: 28%;
    padding: 0 7px;
  }
</style>
