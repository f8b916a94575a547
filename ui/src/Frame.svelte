<!-- What every window that shows a chat has. -->
<script lang="ts">
  import ToastStack from './components/ToastStack.svelte';
  import { session } from './state/session.svelte';
  import { view } from './state/view.svelte';
  import { tableSetup } from './tables/setup.svelte';
  import TableSetup from './tables/TableSetup.svelte';
  import { textSize } from './textSize';

  /** The webview's own menu offers Back and Reload, except over text. */
  function oncontextmenu(event: MouseEvent) {
    const overText = (event.target as Element).closest('input, textarea') || !getSelection()?.isCollapsed;
    if (!overText) event.preventDefault();
  }

  $effect.pre(() => {
    document.documentElement.dataset.theme = session.theme;
    document.documentElement.style.setProperty('--text-scale', `${textSize() / 100}`);
  });
</script>

<svelte:window {oncontextmenu} onblur={() => view.conversation?.save()} />

{#if tableSetup.subject && tableSetup.subject.conversation === view.conversation}
  <TableSetup {...tableSetup.subject} />
{/if}
<ToastStack />
