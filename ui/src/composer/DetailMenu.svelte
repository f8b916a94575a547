<!-- How closely the model looks at a picture or a PDF in the draft, and what that costs. -->
<script lang="ts">
  import { type Attached, type DetailCost, call } from '../api';
  import Popup, { type Anchor, under } from '../components/Popup.svelte';
  import PopupItem from '../components/PopupItem.svelte';
  import type { Draft } from '../state/draft.svelte';
  import { model } from '../state/model.svelte';
  import { count } from '../words';
  import { focusComposer } from './focus';

  const { draft, attached }: { draft: Draft; attached: Attached } = $props();

  const WORDS: Record<number, [name: string, use: string]> = {
    70: ['Lowest', 'Fastest; the gist'],
    140: ['Low', 'Simple scenes'],
    280: ['Medium', 'Most photos'],
    560: ['High', 'Screenshots and charts'],
    1120: ['Highest', 'Small text; slowest'],
  };

  function wordsFor(detail: number | null): { name: string; use: string; chosen: string } {
    const [name, use] = WORDS[detail ?? 0] ?? ['Usual', 'The model’s own choice'];
    if (!attached.file.pages) return { name, use, chosen: `${name} detail` };
    if (!detail) return { name: 'Text', use: 'Scanned pages as pictures', chosen: 'As text' };
    const chosen = `Pictures, ${name.toLowerCase()}`;
    return { name: `${chosen} detail`, use: detail < 560 ? 'Large print only' : 'Text and figures', chosen };
  }

  let menu = $state.raw<{ anchor: Anchor; costs: DetailCost[] }>();

  async function onclick(event: MouseEvent) {
    const anchor = under(event, 'left');
    await model.ensureLoaded();
    menu = { anchor, costs: await call('detail_costs', { chat: draft.chat, attachment: attached.id }) };
  }
</script>

<button
  type="button"
  class="soft small"
  aria-haspopup="menu"
  title="How closely the model looks at {attached.name}"
  {onclick}
>
  {wordsFor(attached.detail).chosen}
</button>

{#if menu}
  <Popup label="Detail" anchor={menu.anchor} onclose={() => (menu = undefined)}>
    {#each menu.costs as { detail, tokens } (detail)}
      {const { name, use } = $derived(wordsFor(detail))}
      <PopupItem
        label={name}
        hint="{use} · {count(tokens, 'token')}"
        checked={detail === attached.detail}
        onclick={() => draft.setDetail(attached, detail).then(focusComposer)}
      />
    {/each}
  </Popup>
{/if}

<style>
  button {
    border-radius: 4px;
    text-decoration: underline dotted;
    text-underline-offset: 3px;
  }

  button:hover {
    color: var(--text);
  }
</style>
