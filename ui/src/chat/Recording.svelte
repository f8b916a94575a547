<script lang="ts">
  import Pause from '@lucide/svelte/icons/pause';
  import Play from '@lucide/svelte/icons/play';
  import { onDestroy, tick } from 'svelte';
  import { type Attached, addressOf } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import { report } from '../components/toasts.svelte';
  import FileName from '../reader/FileName.svelte';
  import { clock } from '../words';

  const { attached }: { attached: Attached } = $props();

  const { name, file } = $derived(attached);
  const seconds = $derived(file.seconds ?? 0);

  /** Read only when it is first played. */
  let source = $state<string>();
  let audio = $state<HTMLAudioElement>();
  let paused = $state(true);
  let time = $state(0);

  async function toggle() {
    if (!paused) return audio?.pause();
    try {
      if (!source) {
        const response = await fetch(addressOf(file, 'original'));
        if (response.status === 413) return report(`${name} is too large to play here.`);
        if (!response.ok) return report(`${name} is missing from the data folder.`);
        source = URL.createObjectURL(new Blob([await response.arrayBuffer()], { type: file.mime }));
        await tick();
      }
      await audio?.play();
    } catch {
      report(`This system cannot play ${name}. The model can still hear it.`);
    }
  }

  onDestroy(() => source && URL.revokeObjectURL(source));
</script>

<div class="recording card">
  <span class="play">
    <IconButton icon={paused ? Play : Pause} label="{paused ? 'Play' : 'Pause'} {name}" onclick={toggle} />
  </span>
  <div class="about">
    <FileName {attached} />
    <div class="time soft small">
      {#if source}
        <input type="range" aria-label="Position in {name}" max={seconds} step="any" bind:value={time} />
      {/if}
      {clock(time > 0 && time < seconds ? time : Math.max(1, seconds))}
      {#if !source && file.pieces && file.pieces > 1}
        <span title="The model hears 30 seconds at a time, so the recording is cut at its pauses.">
          in {file.pieces} pieces
        </span>
      {/if}
    </div>
  </div>
  {#if source}<audio src={source} bind:this={audio} bind:paused bind:currentTime={time}></audio>{/if}
</div>

<style>
  .play {
    --radius: 50%;
    --text-soft: var(--accent);
    display: flex;
    border-radius: 50%;
    background: var(--accent-soft);
  }

  .about {
    display: grid;
    flex: 1;
  }

  .time {
    display: flex;
    align-items: center;
    gap: 8px;
    font-variant-numeric: tabular-nums;
  }

  input {
    flex: 1;
    width: 0;
  }
</style>
