<script lang="ts">
  import type { Snippet } from 'svelte';
  import CopyButton from '../components/CopyButton.svelte';
  import type { Direction } from './direction';
  import { type Part, plainText } from './parts';
  import { tabSeparated } from './spreadsheet';

  interface Props {
    table: Part;
    dir: Direction;
    content: Snippet<[Part, Direction]>;
  }

  const { table, dir, content }: Props = $props();

  /** In em. Chinese can break after any character, so a column would shrink to one before the table scrolled. */
  function leastWidth(cell: Part): number {
    const text = plainText(cell).slice(0, 40);
    const wide = text.match(/\p{Lo}/gu)?.length ?? 0;
    return Math.min(7, wide + (text.length - wide) / 4);
  }
</script>

{#snippet row({ children }: Part)}
  <tr>
    {#each children as cell, index (index)}
      <svelte:element
        this={cell.tag}
        style:text-align={String(cell.attributes.align)}
        style:min-width="{leastWidth(cell)}em"
      >
        {@render content(cell, dir)}
      </svelte:element>
    {/each}
  </tr>
{/snippet}

<div class="tabular" {dir}>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
  <div class="table" tabindex="0">
    <table>
      <thead>
        {#if table.children[0]}{@render row(table.children[0])}{/if}
      </thead>
      <tbody>
        {#each table.children.slice(1) as cells, index (index)}{@render row(cells)}{/each}
      </tbody>
    </table>
  </div>
  <CopyButton text={tabSeparated(table)} label="Copy table" />
</div>
