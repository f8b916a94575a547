<!-- On the chip of a long paste: the way back to typed text. -->
<script lang="ts">
  import type { Attached } from '../api';
  import type { Draft } from '../state/draft.svelte';
  import { focusComposer } from './focus';

  const { draft, attached }: { draft: Draft; attached: Attached } = $props();

  let moving = $state(false);

  async function onclick() {
    moving = true;
    await draft.detachAsText(attached).finally(() => (moving = false));
    focusComposer();
  }
</script>

{#if attached.name === 'Pasted text.txt'}
  <button type="button" class="dotted soft small" disabled={moving} {onclick}>Put in the message</button>
{/if}
