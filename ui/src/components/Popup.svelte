<!-- A menu that hangs from a point, open for as long as it is mounted. -->
<script lang="ts" module>
  export interface Anchor {
    x: number;
    y: number;
    /** Which of the menu's top corners is at the point. */
    corner: 'left' | 'right';
  }

  export function under(event: MouseEvent, corner: Anchor['corner']): Anchor {
    const box = (event.currentTarget as HTMLElement).getBoundingClientRect();
    return { x: box[corner], y: box.bottom + 4, corner };
  }
</script>

<script lang="ts">
  import type { Snippet } from 'svelte';
  import { arrowKeys } from './keys';
  import { modal } from './modal';

  interface Props {
    label: string;
    anchor: Anchor;
    onclose: () => void;
    children: Snippet;
  }

  const { label, anchor, onclose, children }: Props = $props();

  const MARGIN = 8;

  function place(dialog: HTMLElement) {
    const { offsetWidth: width, offsetHeight: height } = dialog;
    const within = (value: number, most: number) => `${Math.max(MARGIN, Math.min(value, most - MARGIN))}px`;
    dialog.style.left = within(anchor.x - (anchor.corner === 'right' ? width : 0), innerWidth - width);
    dialog.style.top = within(anchor.y, innerHeight - height);
  }

  function onclick({ target }: MouseEvent) {
    if ((target as Element).closest('button')) onclose();
  }
</script>

<dialog aria-label={label} {onclose} {onclick} {@attach modal} {@attach place}>
  <div role="menu" aria-label={label} {@attach arrowKeys('button')}>{@render children()}</div>
</dialog>

<style>
  dialog {
    position: fixed;
    inset: 0 auto auto 0;
    min-width: 190px;
    max-width: 340px;
    margin: 0;
    padding: 0;
    border: 1px solid var(--line);
    border-radius: 12px;
    background: var(--ground-raised);
    color: inherit;
    box-shadow: var(--shadow);
  }

  dialog::backdrop {
    background: none;
  }

  div {
    padding: 5px;
  }

  div :global(hr) {
    margin: 5px 0;
    border: 0;
    border-top: 1px solid var(--line);
  }
</style>
