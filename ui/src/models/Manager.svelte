<!-- Every model: those on this computer, those to be had, and where they are kept. -->
<script lang="ts">
  import { onMount } from 'svelte';
  import Dialog from '../components/Dialog.svelte';
  import { type Use, library } from './library.svelte';
  import LookUp from './LookUp.svelte';
  import ModelList from './ModelList.svelte';
  import ModelRow from './ModelRow.svelte';
  import { drafting, embedding, installed, listed } from './rows';
  import Storage from './Storage.svelte';
  import Unread from './Unread.svelte';
  import UpdateCheck from './UpdateCheck.svelte';
  import { count } from '../words';

  /** `current` is the path of the model in use. */
  const { current, onuse, onclose }: { current?: string; onuse: Use; onclose: () => void } = $props();

  const PAGES = ['My models', 'Get models', 'Storage'] as const;

  const models = $derived(
    library.onDisk.filter((it) => !library.downloads.some(({ name }) => name === it.name)),
  );
  const unreadable = $derived(models.filter((it) => it.condition === 'unreadable'));
  const downloaded = $derived(models.filter((it) => it.source === 'bezel' && !it.problem));
  const mine = $derived([
    ...library.downloads.map(({ name, title }) => ({ name, title, facts: [name] })),
    ...models.filter((it) => !unreadable.includes(it)).map((it) => installed(it, library.isEmbedder(it))),
  ]);
  // svelte-ignore state_referenced_locally (only the first page depends on it)
  let page = $state<(typeof PAGES)[number]>(mine.length > 0 ? 'My models' : 'Get models');

  onMount(() => void library.refresh());
</script>

<Dialog title="Models" width={700} {onclose}>
  <div class="manager">
    <nav aria-label="Pages of the model manager">
      {#each PAGES as name (name)}
        <button aria-current={name === page && 'page'} onclick={() => (page = name)}>{name}</button>
      {/each}
    </nav>

    <Unread />
    {#if library.inventory && page === 'My models'}
      {#if mine.length > 0}
        <ModelList label="My models">
          {#each mine as row (row.name)}<ModelRow {...row} deletable {current} {onuse} />{/each}
        </ModelList>
      {:else}
        <p class="empty soft">
          There is no model on this computer {unreadable.length > 0 ? 'that Bezel can run' : 'yet'}.
        </p>
      {/if}
      <div class={['add', { centred: mine.length === 0 }]}>
        {#if mine.length === 0}
          <button class="button primary" onclick={() => (page = 'Get models')}>Get a model</button>
        {/if}
        <button class="button" onclick={() => library.add('folder')}>Add a folder…</button>
        <button class="button" onclick={() => library.add('file')}>Add a GGUF file…</button>
        {#if downloaded.length > 0}<UpdateCheck models={downloaded} />{/if}
      </div>
      {#if unreadable.length > 0}
        <h3>{count(unreadable.length, 'model')} that Bezel cannot run</h3>
        <ModelList label="Models that Bezel cannot run">
          {#each unreadable as model (model.name)}<ModelRow {...installed(model)} deletable {onuse} />{/each}
        </ModelList>
      {/if}
    {:else if library.inventory && page === 'Get models'}
      <LookUp {current} {onuse} />
      <h3>Bezel’s catalogue</h3>
      <ModelList label="Catalogue">
        {#each library.inventory.catalogue as entry (entry.id)}
          <ModelRow {...listed(entry)} {current} {onuse} />
        {/each}
      </ModelList>
      <h3>Drafters</h3>
      <p class="soft">
        A drafter guesses its model’s next words, which can make the same answers come sooner.
      </p>
      <ModelList label="Drafters">
        {#each library.inventory.catalogue.flatMap((entry) => entry.drafter ?? []) as drafter (drafter.id)}
          <ModelRow {...drafting(drafter)} {onuse} />
        {/each}
      </ModelList>
      <h3>For folders and long documents</h3>
      <ModelList label="Embedders"><ModelRow {...embedding(library.inventory.embedder)} /></ModelList>
    {:else if library.inventory}
      <Storage storage={library.inventory.storage} />
    {/if}
  </div>
</Dialog>

<style>
  .manager {
    display: flex;
    flex-direction: column;
    gap: 12px;
    /* As tall on every page, so that the switch between them stays under the pointer. */
    min-height: calc(min(720px, 100vh - 48px) - 93px);
  }

  .manager > :global(h3),
  .manager > :global(section > h3) {
    margin-top: 4px;
    font-size: inherit;
    overflow-wrap: anywhere;
  }

  nav {
    display: flex;
    align-self: center;
    padding: 2px;
    border-radius: 10px;
    background: var(--ground-sunken);
  }

  nav button {
    min-width: 110px;
    height: 28px;
    border-radius: var(--radius);
    color: var(--text-soft);
    font-weight: 500;
  }

  nav button[aria-current='page'] {
    background: var(--ground);
    color: var(--text);
    box-shadow: 0 0 0 1px var(--line);
  }

  .empty {
    margin-top: 96px;
    text-align: center;
  }

  .add {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
  }

  .centred {
    justify-content: center;
  }
</style>
