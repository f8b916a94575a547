<script lang="ts">
  import { type Hit, call } from '../api';
  import { nearby } from '../components/nearby';
  import { chats } from '../state/chats.svelte';
  import { view } from '../state/view.svelte';
  import { count } from '../words';

  const { query }: { query: string } = $props();

  const HITS_AT_A_TIME = 16;

  let drawn = $state(HITS_AT_A_TIME);
  let hits = $state.raw<Hit[]>();
  let chosen = $state.raw<Hit>();
  let latest: Promise<Hit[]>;

  $effect(() => {
    // What has been renamed, deleted or added changes the results.
    void chats.list;
    drawn = HITS_AT_A_TIME;
    const search = (latest = call('search', { query }));
    void search.then((found) => search === latest && (hits = found));
  });

  export async function openFirst(): Promise<void> {
    const [first] = await latest;
    if (first) await open(first);
  }

  function open(hit: Hit): Promise<void> {
    chosen = hit;
    const { chat, message, excerpt } = hit;
    if (message === null) return view.open({ chat: chat.id });
    return view.open({ glance: message }, { message, words: excerpt.filter((_, index) => index % 2 === 1) });
  }

  /** Begins near the first match, so that two lines are sure to show it. */
  function trimmed([before = '', ...rest]: string[]): string[] {
    const lead = [...before];
    return [
      lead.length > 24
        ? `…${lead
            .slice(-22)
            .join('')
            .replace(/^\S{0,10} /, '')}`
        : before,
      ...rest,
    ];
  }
</script>

{#snippet marked(parts: string[])}
  {#each parts as part, index (index)}{#if index % 2}<mark>{part}</mark>{:else}{part}{/if}{/each}
{/snippet}

<p class="soft small" role="status">
  {hits && (hits.length > 0 ? count(hits.length, 'result') : 'No results')}
</p>
<ul aria-busy={!hits}>
  {#each hits?.slice(0, drawn) ?? [] as hit (hit.message ?? -hit.chat.id)}
    <li>
      <button class="entry" aria-current={hit === chosen} onclick={() => open(hit)}>
        {#if hit.message === null}
          <span class="clipped" dir="auto">{@render marked(trimmed(hit.excerpt))}</span>
        {:else}
          <span class="clipped" dir="auto">{hit.chat.title}</span>
          <span class="excerpt soft small" dir="auto">{@render marked(trimmed(hit.excerpt))}</span>
        {/if}
      </button>
    </li>
  {/each}
</ul>
{#if hits && drawn < hits.length}
  {#key drawn}<div {@attach nearby('.list', () => (drawn += HITS_AT_A_TIME))}></div>{/key}
{/if}

<style>
  p {
    padding: 6px 10px 4px;
    font-weight: 500;
  }

  ul {
    padding: 0;
    list-style: none;
  }

  button {
    display: grid;
    width: 100%;
    padding: 6px 10px;
    border-radius: var(--radius);
    outline-offset: -2px;
    text-align: start;
  }

  button:hover {
    background: var(--hover);
  }

  button[aria-current='true'] {
    background: var(--selected);
  }

  .excerpt {
    max-height: 2.9em;
    overflow: hidden;
    overflow-wrap: anywhere;
  }
</style>
