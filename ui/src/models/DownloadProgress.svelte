<script lang="ts">
  import type { Download } from '../api';
  import Progress from '../components/Progress.svelte';
  import { type Problem, isRunning, troubleWith } from './library.svelte';
  import Trouble from './Trouble.svelte';
  import { activity, amount } from './words';

  const { download }: { download: Download } = $props();

  let last: { problem?: Problem; doneBytes: number } | undefined;
  /** It stays through the retries that bring nothing, so that its buttons do not come and go. */
  const waitingOn = $derived.by(() => {
    const { doneBytes } = download;
    const stale = last?.doneBytes === doneBytes ? last.problem : undefined;
    last = { problem: isRunning(download) ? (troubleWith(download) ?? stale) : undefined, doneBytes };
    return last.problem;
  });
</script>

<div class="download">
  <Progress value={download.doneBytes / download.totalBytes} label="Download of {download.title}" />
  <div class="figures soft small"><span>{amount(download)}</span><span>{activity(download)}</span></div>
</div>
{#if waitingOn}<Trouble kind="warning" problem={waitingOn} />{/if}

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
