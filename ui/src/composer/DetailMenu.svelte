<!-- How closely the model looks at a picture or a PDF in the draft, or how it reads a web page, and what that costs. -->
<script lang="ts" module>
  import type { StoredFile } from '../api';

  const isWebPage = ({ mime }: StoredFile) => /html|^multipart\/related/.test(mime);

  export function hasChoices(file: StoredFile): boolean {
    return file.mime.startsWith('image/') || file.pages !== null || isWebPage(file);
  }
</script>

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
    if (isWebPage(attached.file)) {
      return detail === null
        ? { name: 'Text', use: 'What the page says', chosen: 'As text' }
        : { name: 'Source', use: 'For questions about its code', chosen: 'As source' };
    }
    const [name, use] = WORDS[detail ?? 0] ?? ['Usual', 'The model’s own choice'];
    if (!attached.file.pages) return { name, use, chosen: `${name} detail` };
    if (!detail) return { name: 'Text', use: 'Scanned pages as pictures', chosen: 'As text' };
    const chosen = `Pictures, ${name.toLowerCase()}`;
    return { name: `${chosen} detail`, use: detail < 560 ? 'Large print only' : 'Text and figures', chosen };
  }

  let menu = $state.raw<{ anchor: Anchor; costs: DetailCost[] }>();

  const fetchCosts = () => call('detail_costs', { chat: draft.chat, attachment: attached.id });

  /** Of a picture in several pieces, which takes far more than one would expect. */
  let costs = $state.raw<DetailCost[]>([]);
  const cost = $derived(costs.find(({ detail }) => detail === attached.detail));

  $effect(() => {
    if (!attached.file.pieces || !model.ready) return;
    fetchCosts().then(
      (found) => (costs = found),
      () => (costs = []),
    );
  });

  async function onclick(event: MouseEvent) {
    const anchor = under(event, 'left');
    await model.ensureLoaded();
    menu = { anchor, costs: await fetchCosts() };
  }
</script>

<button
  type="button"
  class="dotted soft small"
  aria-haspopup="menu"
  title="How the model takes {attached.name}"
  {onclick}
>
  {cost ? count(cost.tokens, 'token') : wordsFor(attached.detail).chosen}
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
