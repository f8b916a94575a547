<script lang="ts">
  import type { Sampling } from '../api';
  import SettingRow from '../components/SettingRow.svelte';
  import { model } from '../state/model.svelte';

  const { own, onchange }: { own: Sampling | null; onchange: (sampling: Sampling | null) => void } = $props();

  const KNOBS = [
    {
      key: 'temperature',
      name: 'Temperature',
      hint: 'Higher is more varied. 0 always takes the likeliest word.',
      min: 0,
      max: 2,
      step: 0.05,
    },
    {
      key: 'topK',
      name: 'Top-k',
      hint: 'Draws from only this many words. 0 is no limit.',
      min: 0,
      max: 200,
      step: 1,
    },
    {
      key: 'topP',
      name: 'Top-p',
      hint: 'Draws from only this share of the probability.',
      min: 0.05,
      max: 1,
      step: 0.01,
    },
    {
      key: 'minP',
      name: 'Min-p',
      hint: 'Leaves out words below this share of the likeliest. 0 is off.',
      min: 0,
      max: 1,
      step: 0.01,
    },
    {
      key: 'presencePenalty',
      name: 'Presence penalty',
      hint: 'Makes words that the answer has already less likely. 0 is off.',
      min: -2,
      max: 2,
      step: 0.05,
    },
    {
      key: 'frequencyPenalty',
      name: 'Frequency penalty',
      hint: 'The same, for each time that it has them. 0 is off.',
      min: -2,
      max: 2,
      step: 0.05,
    },
    {
      key: 'repetitionPenalty',
      name: 'Repetition penalty',
      hint: 'Makes the latest words of the chat less likely. 1 is off.',
      min: 0.5,
      max: 2,
      step: 0.01,
    },
  ] as const;

  const OFF = { minP: 0, presencePenalty: 0, frequencyPenalty: 0, repetitionPenalty: 1 };

  /** Follows a slider while it is held. */
  let sampling = $derived(own ?? model.ready?.sampling);
</script>

<SettingRow name="Sampling" hint={own ? 'Your own values, for every model.' : 'The model’s own defaults.'}>
  <button class="button" disabled={!own} onclick={() => onchange(null)}>
    Reset to the model’s defaults
  </button>
</SettingRow>
{#if sampling}
  {#each KNOBS as { key, name, hint, ...range } (key)}
    {const value = $derived({ ...OFF, ...sampling }[key])}
    <SettingRow {name} {hint}>
      <output class="soft">{Number(value.toFixed(2))}</output>
      <input
        type="range"
        aria-label={name}
        {...range}
        {value}
        oninput={({ currentTarget }) => (sampling &&= { ...sampling, [key]: currentTarget.valueAsNumber })}
        onchange={() => onchange(sampling ?? null)}
      />
    </SettingRow>
  {/each}
{/if}

<style>
  output {
    font-variant-numeric: tabular-nums;
  }

  input {
    flex: none;
    width: 150px;
  }
</style>
