<!-- A menu that hangs from a point, open for as long as it is mounted. -->
<script lang="ts" module>
  export interface Anchor {
    /** The side of the window that `x` is measured from, and the menu's corner that is at the point. */
    corner: 'left' | 'right';
    x: number;
    y: number;
  }

  export function under(event: MouseEvent, corner: Anchor['corner']): Anchor {
    const box = (event.currentTarget as HTMLElement).getBoundingClientRect();
    return { x: corner === 'left' ? box.left : innerWidth - box.right, y: box.bottom + 4, corner };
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
    const within = (value: number, room: string) => `clamp(${MARGIN}px, ${value}px, ${room} - ${MARGIN}px)`;
    dialog.style[anchor.corner] = within(anchor.x, `100vw - ${width}px`);
    dialog.style.top = within(anchor.y, `100vh - ${height}px`);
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
    inset: auto;
    width: max-content;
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
