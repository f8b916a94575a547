<script lang="ts">
  import type { LucideIcon } from '@lucide/svelte';
  import Check from '@lucide/svelte/icons/check';

  interface Props {
    label: string;
    hint?: string;
    icon?: LucideIcon;
    /** Makes it one of several choices. */
    checked?: boolean;
    danger?: boolean;
    onclick: () => void;
  }

  const { label, hint, icon, checked, danger, onclick }: Props = $props();

  const Icon = $derived(checked ? Check : icon);
</script>

<button
  role={checked === undefined ? 'menuitem' : 'menuitemradio'}
  aria-checked={checked}
  class={{ danger }}
  {onclick}
  onmousemove={({ currentTarget }) => currentTarget.focus()}
>
  <span class="icon">
    {#if Icon}<Icon size={15} aria-hidden="true" />{/if}
  </span>
  <span class="words">
    <span class="clipped">{label}</span>
    {#if hint}<span class="soft small">{hint}</span>{/if}
  </span>
</button>

<style>
  button {
    display: flex;
    gap: 9px;
    width: 100%;
    padding: 6px 14px 6px 9px;
    border-radius: 7px;
    outline-color: transparent;
    text-align: start;
  }

  button:focus {
    background: var(--selected);
  }

  .icon {
    display: grid;
    flex: none;
    place-items: center;
    width: 15px;
    height: 1.45em;
    color: var(--text-soft);
  }

  .words {
    display: grid;
  }

  .danger,
  .danger .icon {
    color: var(--danger);
  }
</style>
