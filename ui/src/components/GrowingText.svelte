<!-- A text box as tall as its text, up to a limit. -->
<script lang="ts">
  import type { HTMLTextareaAttributes } from 'svelte/elements';

  let { value = $bindable(), ...rest }: HTMLTextareaAttributes & { value: string } = $props();
</script>

<!-- An unseen copy of the text sets the height, so nothing is measured. -->
<div data-text={value.slice(0, 4000)}>
  <textarea bind:value rows="1" dir="auto" {...rest}></textarea>
</div>

<style>
  div {
    display: grid;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
    min-height: 0;
    font-size: var(--size-reading);
    line-height: 1.5;
  }

  div::after,
  textarea {
    grid-area: 1 / 1;
    max-height: 36vh;
    padding: 0;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }

  div::after {
    content: attr(data-text) ' ';
    overflow: hidden;
    visibility: hidden;
  }

  textarea {
    border: 0;
    outline: none;
    background: none;
    resize: none;
  }
</style>
