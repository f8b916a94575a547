<!-- Under the chip of a long file: how it is to be read, and how long each way takes. -->
<script lang="ts">
  import type { Attached, LongFile } from '../api';
  import Popup, { type Anchor, under } from '../components/Popup.svelte';
  import PopupItem from '../components/PopupItem.svelte';
  import { WAYS } from '../sources/words';
  import type { Draft } from '../state/draft.svelte';
  import { roughly } from '../words';
  import { focusComposer } from './focus';

  const { draft, attached, long }: { draft: Draft; attached: Attached; long: LongFile } = $props();

  let anchor = $state.raw<Anchor>();

  const withTime = (words: string, seconds?: number | null) =>
    typeof seconds === 'number' ? `${words} · ${roughly(seconds)}` : words;
</script>

<button
  type="button"
  class="way dotted soft small"
  aria-haspopup="menu"
  title="{attached.name} is long. Choose how it is read"
  onclick={(event) => (anchor = under(event, 'left'))}
>
  {withTime(WAYS[long.way].name, long.choices.find(({ way }) => way === long.way)?.seconds)}
</button>
{#if anchor}
  <Popup label="Ways to read it" {anchor} onclose={() => (anchor = undefined)}>
    {#each long.choices as { way, seconds } (way)}
      <PopupItem
        label={WAYS[way].name}
        hint={withTime(WAYS[way].use, seconds)}
        checked={way === long.way}
        onclick={() => draft.setWay(attached, way).then(focusComposer)}
      />
    {/each}
  </Popup>
{/if}

<style>
  .way {
    margin: 2px 12px 2px;
  }
</style>
