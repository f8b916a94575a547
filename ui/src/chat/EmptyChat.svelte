<script lang="ts">
  import ImagePlus from '@lucide/svelte/icons/image-plus';
  import icon from '../../../assets/icons/icon.svg';
  import { call } from '../api';
  import { chats } from '../state/chats.svelte';
  import type { Draft } from '../state/draft.svelte';
  import { model } from '../state/model.svelte';
  import { presets } from '../state/presets.svelte';
  import { CALCULATOR } from '../tools/words';

  const { draft }: { draft: Draft } = $props();

  const { sees, hears } = $derived(model.ready ?? { sees: true, hears: false });
  const files = $derived([sees && 'a picture', hears && 'a recording'].filter(Boolean).join(' or '));
  const offersSample = $derived(sees && draft.empty && chats.list?.length === 0);
  const hasServer = $derived(presets.inUse.tools?.some((name) => name !== CALCULATOR));

  function trySample() {
    draft.type('What is in this picture?');
    void call('attach_sample', { chat: draft.chat });
  }
</script>

<div class="empty">
  <img src={icon} alt="" width="60" height="60" draggable="false" />
  <h2>What would you like to know?</h2>
  <p class="soft">
    {#if files}Drop {files} anywhere, or just ask.<br />{/if}
    {hasServer
      ? 'Only the tool calls that you allow can leave this computer.'
      : 'Nothing leaves this computer.'}
  </p>
  <button class="button" style:visibility={offersSample ? null : 'hidden'} onclick={trySample}>
    <ImagePlus size={15} aria-hidden="true" />Try a sample picture
  </button>
</div>

<style>
  .empty {
    display: grid;
    justify-items: center;
    gap: 8px;
    margin: auto;
    text-align: center;
  }

  h2 {
    font-size: 21px;
    letter-spacing: -0.01em;
  }

  button {
    margin-top: 10px;
  }
</style>
