<script lang="ts" module>
  import { copyFormulasAsTex } from './copy';

  // Once for the page, because a selection can span messages.
  document.addEventListener('copy', copyFormulasAsTex);
</script>

<script lang="ts">
  import type { Part } from './parts';

  const { formula }: { formula: Part } = $props();

  // Equal values stop here, so a formula is not typeset again for each word that follows it.
  const tex = $derived(formula.info);
  const written = $derived(formula.text);
  const apart = $derived(formula.type === 'display_formula');

  function show(element: HTMLElement) {
    const [source, fallback, displayed] = [tex, written, apart];
    if (!element.hasChildNodes()) element.textContent = source;
    void import('./typeset').then(({ typeset }) => {
      if (!typeset(source, element, displayed)) element.textContent = fallback;
    });
  }
</script>

<span class={['formula', { apart }]} dir="ltr" data-written={written} {@attach show}></span>

<style>
  .formula:not(:has(:global(.katex))) {
    white-space: pre-wrap;
  }

  .apart {
    display: block;
    overflow: auto hidden;
    text-align: center;
  }

  .apart :global(.katex-display) {
    margin: 0.3em 0;
  }
</style>
