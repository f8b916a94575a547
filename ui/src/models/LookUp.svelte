<!-- Any repo on the hub, by words or by its name or address, with a choice among its quantisations. -->
<script lang="ts">
  import ChevronLeft from '@lucide/svelte/icons/chevron-left';
  import { onMount, tick } from 'svelte';
  import { type Offer, type Repo, call } from '../api';
  import Notice from '../components/Notice.svelte';
  import Spinner from '../components/Spinner.svelte';
  import { type Problem, type Use, problemOf } from './library.svelte';
  import ModelList from './ModelList.svelte';
  import ModelRow from './ModelRow.svelte';
  import RepoList from './RepoList.svelte';
  import { offered } from './rows';
  import Trouble from './Trouble.svelte';

  const { current, onuse }: { current?: string; onuse: Use } = $props();

  let text = $state('');
  let asked = '';
  let asking = $state<string>();
  let repos = $state.raw<Repo[]>();
  let offer = $state.raw<Offer>();
  let problem = $state.raw<Problem>();
  let back = $state<HTMLElement>();

  const namesRepo = (query: string) => query.includes('/');

  async function ask(query: string): Promise<void> {
    if (asking || !query) return;
    offer = problem = undefined;
    asking = asked = query;
    try {
      if (namesRepo(query)) offer = await call('look_up_model', { name: query });
      else repos = await call('search_models', { words: query });
    } catch (error) {
      problem = problemOf(error);
    } finally {
      asking = undefined;
    }
  }

  /** The button that had the focus goes with the list. */
  async function choose(name: string): Promise<void> {
    await ask(name);
    await tick();
    back?.focus();
  }

  function stop(): void {
    if (asking) void call('stop_look_up', { name: asking });
  }

  onMount(() => stop);
</script>

<form
  onsubmit={(event) => {
    event.preventDefault();
    if (!asking) repos = undefined;
    void ask(text.trim());
  }}
>
  <input
    class="field"
    aria-label="Words to search Hugging Face for, or a model's name or address"
    placeholder="Search Hugging Face, or paste owner/name or an address"
    spellcheck="false"
    autocapitalize="off"
    bind:value={text}
  />
  <button class="button" disabled={!text.trim() || !!asking}>{namesRepo(text) ? 'Look up' : 'Search'}</button>
</form>

{#if repos && (offer || problem)}
  <div>
    <button class="button quiet" bind:this={back} onclick={() => (offer = problem = undefined)}>
      <ChevronLeft size={15} aria-hidden="true" />Back to the results
    </button>
  </div>
{/if}
{#if asking}
  <div class="asking soft">
    <Spinner />
    <span class="clipped" role="status">Asking Hugging Face about {asking}…</span>
    <!-- A double click on a result must not stop its look-up. -->
    <button class="button quiet" onclick={(event) => event.detail < 2 && stop()}>Stop</button>
  </div>
{:else if problem}
  <Trouble {problem} onretry={() => ask(asked)} />
{:else if offer}
  <h3 class="selectable">{offer.repo}</h3>
  {#if offer.caution}<Notice kind="warning">{offer.caution}</Notice>{/if}
  <ModelList label="Files of {offer.repo}">
    {#each offer.choices as choice (choice.name)}
      {const recommended = $derived(choice.preferred && offer.choices.length > 1 && !offer.caution)}
      <ModelRow {...offered(choice)} {recommended} {current} {onuse} />
    {/each}
  </ModelList>
{:else if repos}
  <RepoList {repos} onchoose={choose} />
{/if}

<style>
  form,
  .asking {
    display: flex;
    align-items: center;
    gap: 8px;
  }

  input {
    flex: 1;
  }

  form button {
    min-width: 80px;
  }
</style>
