<!-- The model in use and the device that it runs on, with a menu to change either. -->
<script lang="ts">
  import Boxes from '@lucide/svelte/icons/boxes';
  import ChevronDown from '@lucide/svelte/icons/chevron-down';
  import Cpu from '@lucide/svelte/icons/cpu';
  import Power from '@lucide/svelte/icons/power';
  import { actions } from '../actions';
  import { type CurrentModel, call } from '../api';
  import Popup, { type Anchor, under } from '../components/Popup.svelte';
  import PopupItem from '../components/PopupItem.svelte';
  import Spinner from '../components/Spinner.svelte';
  import { library } from '../models/library.svelte';
  import { senses, size } from '../models/words';
  import { model } from '../state/model.svelte';
  import { deviceKind, whereabouts } from '../words';

  const { current }: { current: CurrentModel } = $props();

  let anchor = $state<Anchor>();
  const loaded = $derived(model.ready);
</script>

<button
  class="button quiet model"
  title="Model and device"
  aria-haspopup="menu"
  onclick={(event) => (anchor = under(event, 'right'))}
>
  {#if model.coming}<Spinner />{/if}
  <span class="clipped">{current.name}</span>
  {#if loaded}
    <span class="badge">{deviceKind(loaded.device.choice.backend)}{loaded.split ? ' + CPU' : ''}</span>
  {/if}
  <ChevronDown size={14} color="var(--text-soft)" aria-hidden="true" />
</button>

{#if anchor}
  <Popup label="Model" {anchor} onclose={() => (anchor = undefined)}>
    {#if !library.usable.some(({ path }) => path === current.path)}
      <PopupItem
        label={current.name}
        hint={model.ready && senses(model.ready)}
        checked
        onclick={() => model.ensureLoaded()}
      />
    {/if}
    {#each library.usable as other (other.name)}
      {const checked = $derived(other.path === current.path)}
      <PopupItem
        label={other.title}
        hint="{senses(other)} · {size(other.fileBytes)}"
        {checked}
        onclick={() => (checked ? model.ensureLoaded() : model.use(other))}
      />
    {/each}
    <hr />
    <PopupItem icon={Boxes} label="Manage models…" onclick={actions.models} />
    {#if loaded}
      <PopupItem icon={Cpu} label="Change device…" hint={whereabouts(loaded)} onclick={actions.settings} />
      <PopupItem icon={Power} label="Unload to free memory" onclick={() => call('unload_model')} />
    {/if}
  </Popup>
{/if}

<style>
  .model {
    max-width: 45%;
    padding: 0 8px 0 10px;
  }

  .badge {
    font-weight: 400;
  }
</style>
