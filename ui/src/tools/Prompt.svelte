<!-- What an answer is waiting to hear: whether a call may run, or a running tool's form. Mount it anew for each. -->
<script lang="ts">
  import { onMount } from 'svelte';
  import type { Prompt, Reply } from '../api';
  import { focusComposer } from '../composer/focus';
  import { tools } from '../state/tools.svelte';
  import Fields, { type Values } from './Fields.svelte';
  import { unmasked } from './words';

  const { prompt }: { prompt: Prompt } = $props();

  /** A click that was meant for what was here before must not answer this. */
  const DEAF_FOR_MS = 600;

  const { server, asks } = $derived(prompt);
  const values = $state<Values>({});
  let disabled = $state(true);
  let body = $state<HTMLElement>();
  let height = $state(0);
  // The system may hide its scroll bars.
  const overflows = $derived((body?.scrollHeight ?? 0) > height + 1 && height > 0);

  function reply(given: Reply) {
    void tools.reply(prompt, given);
    disabled = true;
    focusComposer();
  }

  function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    reply({ filled: values });
  }

  onMount(() => {
    const timer = setTimeout(() => (disabled = false), DEAF_FOR_MS);
    return () => clearTimeout(timer);
  });
</script>

<form class="prompt" aria-labelledby="prompt-title" {onsubmit}>
  <p id="prompt-title" role="alert">
    {#if asks.type === 'approval'}
      Run <bdi class="name">{unmasked(asks.tool)}</bdi> on <bdi class="name">{server}</bdi>?
      {#if asks.host}<span class="soft">This is sent to {asks.host}.</span>{/if}
    {:else}
      <bdi class="name">{server}</bdi> asks you this, and gets what you enter.
    {/if}
    {#if overflows}<span class="more">Scroll to see all of it.</span>{/if}
  </p>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
  <div class="body selectable" tabindex="0" bind:this={body} bind:clientHeight={height}>
    {#if asks.type === 'form'}
      <p class="message" dir="auto">{asks.message}</p>
      <Fields schema={asks.schema} onchange={(name, value) => (values[name] = value)} />
    {:else if asks.arguments.length === 0}
      <p class="soft">It is given no arguments.</p>
    {:else}
      <dl>
        {#each asks.arguments as [name, value] (name)}
          <dt class="soft">{unmasked(name)}</dt>
          <dd>{unmasked(value)}</dd>
        {/each}
      </dl>
    {/if}
  </div>
  <div class="buttons">
    {#if asks.type === 'approval'}
      <button type="button" class="button quiet" {disabled} onclick={() => reply('never')}>
        Never allow
      </button>
      <button type="button" class="button quiet" {disabled} onclick={() => reply('always')}>
        Always allow
      </button>
      <span class="gap"></span>
      <button type="button" class="button" {disabled} onclick={() => reply('decline')}>Not now</button>
      <button type="button" class="button primary" {disabled} onclick={() => reply('once')}>
        Allow once
      </button>
    {:else}
      <span class="gap"></span>
      <button type="button" class="button" {disabled} onclick={() => reply('decline')}>Decline</button>
      <button class="button primary" {disabled}>Submit</button>
    {/if}
  </div>
</form>

<style>
  .prompt {
    display: flex;
    flex-direction: column;
    gap: 8px;
    flex-shrink: 100;
    min-height: 120px;
    max-height: 55vh;
    margin-bottom: 8px;
    padding: 12px 12px 10px;
    border: 1px solid var(--accent);
    border-radius: var(--radius-large);
    background: var(--ground-raised);
    overflow-wrap: anywhere;
  }

  #prompt-title {
    padding: 0 3px;
  }

  .name {
    font-weight: 600;
  }

  .more {
    color: var(--warning);
  }

  .body {
    padding: 8px 10px;
    border-radius: var(--radius);
    background: var(--ground-sunken);
    overflow-y: auto;
  }

  .message {
    white-space: pre-wrap;
  }

  dl {
    display: grid;
    grid-template-columns: fit-content(30%) 1fr;
    gap: 4px 14px;
    margin: 0;
    font-family: var(--font-code);
    font-size: calc(var(--size-small) * var(--text-scale));
    white-space: pre-wrap;
  }

  dd {
    margin: 0;
  }

  .buttons {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
  }

  .gap {
    flex: 1;
  }
</style>
