<script lang="ts">
  import Download from '@lucide/svelte/icons/download';
  import { call } from '../api';
  import CopyButton from '../components/CopyButton.svelte';
  import IconButton from '../components/IconButton.svelte';
  import { toasts } from '../components/toasts.svelte';

  const { text, caption }: { text: string; caption: string } = $props();

  const language = $derived(caption.split(/\s/)[0] ?? '');

  /** Colouring is done afresh for each new word, so a long listing is coloured less often. */
  const CHARACTERS_PER_MS = 40;

  let code: HTMLElement;
  let shown = '';
  let timer: ReturnType<typeof setTimeout> | undefined;

  async function colour() {
    const { highlight } = await import('./highlight');
    timer = undefined;
    shown = text;
    code.replaceChildren(highlight(text, language));
  }

  function show(element: HTMLElement) {
    code = element;
    if (shown && text.startsWith(shown)) element.append(text.slice(shown.length));
    else element.textContent = text;
    if (language) timer ??= setTimeout(colour, shown.length / CHARACTERS_PER_MS);
    shown = text;
  }

  async function save() {
    const path = await call('save_code', { text, caption });
    if (path) toasts.show({ text: `Saved as ${path}` });
  }

  $effect(() => () => clearTimeout(timer));
</script>

<div class="code" dir="ltr">
  <div class="about soft small">
    <span class="clipped">{caption}</span><IconButton
      icon={Download}
      label="Save code"
      small
      onclick={save}
    /><CopyButton {text} label="Copy code" />
  </div>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
  <pre tabindex="0"><code {@attach show}></code></pre>
</div>

<style>
  .code {
    border: 1px solid var(--line);
    border-radius: 10px;
    background: var(--ground-side);
  }

  .about {
    display: flex;
    align-items: center;
    padding: 4px 4px 0 14px;
    cursor: default;
    -webkit-user-select: none;
    user-select: none;
  }

  span {
    flex: 1;
  }

  pre {
    margin: 0;
    padding: 2px 14px 12px;
    overflow-x: auto;
    font: calc(13px * var(--text-scale)) / 1.55 var(--font-code);
    tab-size: 4;
  }

  code {
    font: inherit;
  }
</style>
