<!-- The passages that the model was shown. What a file said is plain text. -->
<script lang="ts">
  import { onMount } from 'svelte';
  import { type FileState, type Passage, call } from '../api';
  import { FILE_STATES, placeOf } from './words';

  interface Props {
    message: number;
    sources: Passage[];
    onopen: (number: number) => void;
  }

  const { message, sources, onopen }: Props = $props();

  let states = $state.raw<FileState[]>([]);

  onMount(async () => (states = await call('source_states', { message })));
</script>

{#each sources as source, index (index)}
  {const change = $derived(FILE_STATES[states[index] ?? 'same'])}
  <p class="place">
    <button onclick={() => onopen(source.number)}>[{source.number}] <bdi>{placeOf(source)}</bdi></button>
    {#if change}<span class="change">{change}</span>{/if}
  </p>
  <p class="verbatim selectable" dir="auto">{source.text}</p>
{/each}

<style>
  p {
    overflow-wrap: anywhere;
  }

  .place:not(:first-child) {
    margin-top: 8px;
  }

  .verbatim {
    white-space: pre-wrap;
  }

  button {
    border-radius: 4px;
    color: var(--accent);
    font-weight: 600;
    text-align: start;
  }

  button:hover {
    text-decoration: underline;
  }

  .change {
    color: var(--warning);
  }
</style>
