<!-- How much of the context the chat and the draft take. -->
<script lang="ts">
  import type { Usage } from '../api';
  import { count } from '../words';

  const { usage }: { usage: Usage } = $props();

  const short = new Intl.NumberFormat('en', { notation: 'compact' });

  const { tokens, context, unseen, refusal } = $derived(usage);
  const words = $derived(
    `${tokens.toLocaleString('en')} of ${count(context, 'token')} used` +
      (unseen > 0 ? `. The first ${count(unseen, 'message')} no longer fit.` : ''),
  );
</script>

<div
  class={['meter small', { full: unseen > 0, over: refusal }]}
  role="meter"
  aria-label="Context"
  aria-valuenow={Math.min(tokens, context)}
  aria-valuemax={context}
  aria-valuetext={words}
  title="Context: {words}"
>
  {short.format(tokens)} / {short.format(context)}
  <svg width="16" height="16" viewBox="0 0 16 16" aria-hidden="true">
    <circle cx="8" cy="8" r="6.5" />
    <circle class="used" cx="8" cy="8" r="6.5" pathLength="1" stroke-dasharray="{tokens / context} 1" />
  </svg>
</div>

<style>
  .meter {
    display: flex;
    flex: none;
    align-items: center;
    gap: 6px;
    margin-inline-end: 8px;
    color: var(--text-soft);
    font-variant-numeric: tabular-nums;
  }

  .full {
    color: var(--warning);
  }

  .over {
    color: var(--danger);
  }

  svg {
    rotate: -90deg;
  }

  circle {
    fill: none;
    stroke: var(--line-strong);
    stroke-width: 2.5;
  }

  .used {
    stroke: currentColor;
  }
</style>
