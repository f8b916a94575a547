<!-- The first screen: the shortest ways to a model. -->
<script lang="ts">
  import { onMount } from 'svelte';
  import icon from '../../../assets/icons/icon.svg?no-inline';
  import { messageOf } from '../api';
  import Notice from '../components/Notice.svelte';
  import { type Use, answersTo, library } from './library.svelte';
  import ModelList from './ModelList.svelte';
  import ModelRow from './ModelRow.svelte';
  import { installed, listed } from './rows';
  import Unread from './Unread.svelte';

  /** `onmore` opens the manager. */
  const { onuse, onmore }: { onuse: Use; onmore: () => void } = $props();

  const catalogue = $derived(library.inventory?.catalogue ?? []);
  const starter = $derived(catalogue[0]);
  const gemma = $derived(catalogue.slice(1).find((entry) => entry.recommended) ?? catalogue[1]);
  const offers = $derived((starter?.recommended ? [starter, gemma] : [gemma, starter]).filter((it) => !!it));
  // Each model has one row, and that of an offer stays in its place.
  const onDisk = $derived(
    library.usable.filter((it) => !offers.some(({ repo, sees }) => library.copyOf(repo, sees) === it)),
  );
  const underWay = $derived(
    library.downloads.filter((it) => !offers.some(({ repo }) => answersTo(repo)(it))),
  );

  let folderProblem = $state('');

  onMount(() => {
    library.onarrive = (model) => onuse(model);
    return () => (library.onarrive = undefined);
  });

  function getStarter(): void {
    // The refusal has been answered, and would push the progress out of sight.
    library.problems.clear();
    if (starter) void library.download(starter.repo);
  }

  async function useFolder(): Promise<void> {
    folderProblem = '';
    try {
      const [first, ...others] = await library.add('folder');
      if (first && others.length === 0) onuse(first);
    } catch (error) {
      folderProblem = messageOf(error);
    }
  }
</script>

{#snippet folder()}
  <button class="button" onclick={useFolder}>Use a local folder…</button>
{/snippet}

{#snippet starterOrFolder()}
  <button class="button primary" onclick={getStarter}> Get the starter </button>
  {@render folder()}
{/snippet}

<section class="welcome" aria-labelledby="welcome">
  <div class="column">
    <header>
      <img src={icon} alt="" width="52" height="52" draggable="false" />
      <h1 id="welcome">Welcome to Bezel</h1>
      <h2 class="soft">Choose a model. It runs on this computer, so your chats and files stay here.</h2>
    </header>

    <Unread />
    {#if onDisk.length + underWay.length > 0}
      <ModelList label="On this computer">
        {#each underWay as { name, title } (name)}<ModelRow {name} {title} {onuse} />{/each}
        {#each onDisk as model (model.name)}<ModelRow {...installed(model)} {onuse} />{/each}
      </ModelList>
    {/if}
    {#if library.inventory}
      <ModelList label="Suggested models">
        {#each offers as entry (entry.id)}
          <ModelRow {...listed(entry)} {onuse} waysOut={entry === starter ? folder : starterOrFolder} />
        {/each}
      </ModelList>
      {#if folderProblem}
        <div {@attach (it) => it.scrollIntoView({ block: 'nearest' })}>
          <Notice kind="error">{folderProblem}</Notice>
        </div>
      {/if}
      <div class="more">
        <button class="button quiet" onclick={useFolder}>Use a local folder…</button>
        <button class="button quiet" onclick={onmore}>See all models</button>
      </div>
    {/if}
  </div>
</section>

<style>
  .welcome {
    display: flex;
    flex: 1;
    height: 100%;
    min-height: 0;
    overflow-y: auto;
  }

  .column {
    display: flex;
    flex-direction: column;
    gap: 12px;
    width: min(620px, 100%);
    margin: auto;
    padding: 16px 24px 32px;
  }

  header {
    margin-bottom: 10px;
    text-align: center;
  }

  h1 {
    margin: 4px 0;
    font-size: 24px;
  }

  h2 {
    font: inherit;
  }

  .more {
    display: flex;
    justify-content: center;
    gap: 6px;
  }

  .more button {
    color: var(--accent);
  }
</style>
