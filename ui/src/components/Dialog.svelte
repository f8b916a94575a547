<!-- A modal sheet, open for as long as it is mounted. Escape and a click outside call `onclose`. -->
<script lang="ts">
  import X from '@lucide/svelte/icons/x';
  import type { Snippet } from 'svelte';
  import IconButton from './IconButton.svelte';
  import { modal } from './modal';
  import ToastStack from './ToastStack.svelte';

  interface Props {
    title: string;
    width?: number;
    onclose: () => void;
    children: Snippet;
  }

  const { title, width = 620, onclose, children }: Props = $props();
</script>

<dialog aria-label={title} style:width="{width}px" {onclose} {@attach modal}>
  <div class="heading">
    <h2>{title}</h2>
    <IconButton icon={X} label="Close" onclick={onclose} />
  </div>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
  <div class="body" tabindex="0" autofocus>{@render children()}</div>
  <ToastStack />
</dialog>

<style>
  dialog {
    max-width: calc(100vw - 48px);
    max-height: min(720px, calc(100vh - 48px));
    padding: 0;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
    background: var(--ground);
    color: inherit;
    box-shadow: var(--shadow);
  }

  dialog[open] {
    display: flex;
    flex-direction: column;
  }

  dialog::backdrop {
    background: rgb(0 0 0 / 38%);
  }

  .heading {
    display: flex;
    align-items: center;
    justify-content: space-between;
    padding: 10px 12px 10px 22px;
    border-bottom: 1px solid var(--line);
  }

  h2 {
    font-size: var(--size-reading);
  }

  .body {
    padding: 18px 22px 22px;
    overflow-y: auto;
    outline: none;
  }
</style>
