<!-- The unfinished downloads at a glance, or nothing if there are none. -->
<script lang="ts">
  import Progress from '../components/Progress.svelte';
  import { library } from './library.svelte';
  import { activity } from './words';

  const { onclick }: { onclick: () => void } = $props();
</script>

{#each library.downloads as download (download.name)}
  {const done = $derived(download.doneBytes / download.totalBytes)}
  <button class="small" title="Show in Models" {onclick}>
    <span class="line"><span class="clipped">{download.title}</span>{Math.floor(done * 100)}%</span>
    <Progress value={done} label="Download of {download.title}" />
    <span class={['clipped', download.state.kind === 'failed' ? 'failed' : 'soft']}>
      {activity(download)}
    </span>
  </button>
{/each}

<style>
  button {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 4px;
    width: 100%;
    padding: 8px 10px;
    border-radius: var(--radius);
    font-variant-numeric: tabular-nums;
    text-align: start;
  }

  button:hover {
    background: var(--hover);
  }

  .line {
    display: flex;
    justify-content: space-between;
    gap: 8px;
  }

  .failed {
    color: var(--danger);
  }
</style>
