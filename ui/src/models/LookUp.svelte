<!-- Any repo on the hub, by its name or address, with a choice among its quantisations. -->
<script lang="ts">
  import { onMount } from 'svelte';
  import { type Offer, call } from '../api';
  import Notice from '../components/Notice.svelte';
  import Spinner from '../components/Spinner.svelte';
  import { type Problem, type Use, problemOf } from './library.svelte';
  import ModelList from './ModelList.svelte';
  import ModelRow from './ModelRow.svelte';
  import { offered } from './rows';
  import Trouble from './Trouble.svelte';

  const { current, onuse }: { current?: string; onuse: Use } = $props();

  let text = $state('');
  let asking = $state<string>();
  let offer = $state.raw<Offer>();
  let problem = $state.raw<Problem>();

  async function lookUp(): Promise<void> {
    if (asking || !text.trim()) return;
    offer = problem = undefined;
    asking = text.trim();
    try {
      offer = await call('look_up_model', { name: asking });
    } catch (error) {
      problem = problemOf(error);
    } finally {
      asking = undefined;
    }
  }

  function stop(): void {
    if (asking) void call('stop_look_up', { name: asking });
  }

  onMount(() => stop);
</script>

<form
  onsubmit={(event) => {
    event.preventDefault();
    void lookUp();
  }}
>
  <input
    class="field"
    aria-label="A model's name or address on Hugging Face"
    placeholder="Paste owner/name, or a Hugging Face address"
    spellcheck="false"
    autocapitalize="off"
    bind:value={text}
  />
  <button class="button" disabled={!text.trim() || !!asking}>Look up</button>
</form>

{#if asking}
  <div class="asking soft">
    <Spinner />
    <span class="clipped" role="status">Asking Hugging Face about {asking}…</span>
    <button class="button quiet" onclick={stop}>Stop</button>
  </div>
{:else if problem}
  <Trouble {problem} onretry={lookUp} />
{:else if offer}
  <h3 class="selectable">{offer.repo}</h3>
  {#if offer.caution}<Notice kind="warning">{offer.caution}</Notice>{/if}
  <ModelList label="Files of {offer.repo}">
    {#each offer.choices as choice (choice.name)}
      {const recommended = $derived(choice.preferred && offer.choices.length > 1 && !offer.caution)}
      <ModelRow {...offered(choice)} {recommended} {current} {onuse} />
    {/each}
  </ModelList>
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
</style>
