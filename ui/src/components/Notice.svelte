<script lang="ts">
  import CircleAlert from '@lucide/svelte/icons/circle-alert';
  import Info from '@lucide/svelte/icons/info';
  import type { Snippet } from 'svelte';

  interface Props {
    kind?: 'info' | 'warning' | 'error';
    children: Snippet;
    /** The next step, as buttons. */
    actions?: Snippet;
  }

  const { kind = 'info', children, actions }: Props = $props();
  const Icon = $derived(kind === 'info' ? Info : CircleAlert);
</script>

<div class="notice {kind}" role={kind === 'error' ? 'alert' : 'status'}>
  <Icon size={16} aria-hidden="true" />
  <p class="selectable">{@render children()}</p>
  {#if actions}<div class="actions">{@render actions()}</div>{/if}
</div>

<style>
  .notice {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 4px 10px;
    min-height: 42px;
    padding: 6px 6px 6px 12px;
    border-radius: 10px;
    background: var(--ground-sunken);
    color: var(--text-soft);
    font-size: var(--size-control);
    text-align: start;
  }

  .warning {
    background: var(--warning-soft);
    color: var(--warning);
  }

  .error {
    background: var(--danger-soft);
    color: var(--danger);
  }

  p {
    flex: 1 1 280px;
    padding: 2px 6px 2px 0;
    color: var(--text);
    overflow-wrap: anywhere;
  }

  .actions {
    display: flex;
    flex-wrap: wrap;
    justify-content: end;
    align-items: center;
    gap: 6px;
    margin-inline-start: auto;
  }
</style>
