<script lang="ts">
  const { tex, display }: { tex: string; display: boolean } = $props();

  // Equal values stop here, so a formula is not typeset again for each word that follows it.
  const source = $derived(tex);
  const apart = $derived(display);

  function show(element: HTMLElement) {
    const [written, displayed] = [source, apart];
    if (!element.hasChildNodes()) element.textContent = written;
    void import('./typeset').then(({ typeset }) => typeset(written, element, displayed));
  }
</script>

<span class={['formula', { apart }]} dir="ltr" {@attach show}></span>

<style>
  .apart {
    display: block;
    overflow: auto hidden;
    text-align: center;
  }

  .apart :global(.katex-display) {
    margin: 0.3em 0;
  }
</style>
