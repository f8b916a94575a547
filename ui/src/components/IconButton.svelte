<script lang="ts">
  import type { LucideIcon } from '@lucide/svelte';
  import type { HTMLButtonAttributes } from 'svelte/elements';

  interface Props extends HTMLButtonAttributes {
    icon: LucideIcon;
    label: string;
    small?: boolean;
  }

  const { icon: Icon, label, small = false, ...rest }: Props = $props();
</script>

<button type="button" class={{ compact: small }} aria-label={label} title={label} {...rest}>
  <Icon size={small ? 15 : 17} aria-hidden="true" />
</button>

<style>
  button {
    display: inline-grid;
    flex: none;
    place-items: center;
    width: 30px;
    height: 30px;
    border-radius: var(--radius);
    color: var(--text-soft);
  }

  .compact {
    width: 26px;
    height: 26px;
    border-radius: 6px;
  }

  button:hover:enabled {
    background: var(--hover);
    color: var(--text);
  }
</style>
