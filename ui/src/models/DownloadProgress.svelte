<script lang="ts">
  import type { Download } from '../api';
  import Notice from '../components/Notice.svelte';
  import Progress from '../components/Progress.svelte';
  import { activity, amount } from './words';

  const { download }: { download: Download } = $props();
</script>

<div class="download">
  <Progress value={download.doneBytes / download.totalBytes} label="Download of {download.title}" />
  <div class="figures soft small"><span>{amount(download)}</span><span>{activity(download)}</span></div>
</div>
{#if download.state.kind === 'waiting'}
  <Notice kind="warning">{download.state.problem.message}</Notice>
{/if}

<style>
  .download {
    display: grid;
    gap: 5px;
  }

  .figures {
    display: flex;
    justify-content: space-between;
    gap: 12px;
    font-variant-numeric: tabular-nums;
  }
</style>
