<script lang="ts">
  import type { Snippet } from 'svelte';
  import { call } from '../api';
  import Code from './Code.svelte';
  import { type Direction, direction } from './direction';
  import Formula from './Formula.svelte';
  import { type Part, plainText } from './parts';
  import Table from './Table.svelte';

  const { parts, words }: { parts: Part[]; words?: Snippet<[string]> } = $props();

  function open(event: MouseEvent, url: string) {
    event.preventDefault();
    if (event.button < 2) void call('open_link', { url });
  }
</script>

{#snippet all(list: Part[], around: Direction)}
  {#each list as part, index (index)}{@render one(part, around)}{/each}
{/snippet}

<!-- Words that run their own way, and line up with the list or table that they are in. -->
{#snippet line(part: Part, around: Direction)}
  {const dir = $derived(direction(part, around))}
  {#if dir === around}{@render all(part.children, dir)}{:else}<span {dir}>
      {@render all(part.children, dir)}
    </span>{/if}
{/snippet}

{#snippet item(part: Part, dir: Direction)}
  <li value={part.info || undefined} class={{ task: part.children[0]?.children[0]?.type === 'checkbox' }}>
    {#each part.children as child, index (index)}
      {#if child.type === 'paragraph'}<p>{@render line(child, dir)}</p>{:else}{@render one(child, dir)}{/if}
    {/each}
  </li>
{/snippet}

{#snippet one(part: Part, around: Direction)}
  {#if part.type === 'text' && words}
    {@render words(part.text)}
  {:else if part.type === 'text'}
    {part.text}
  {:else if part.type === 'line'}
    {@render line(part, around)}
  {:else if part.tag === 'p' || part.type === 'blockquote' || part.type === 'heading'}
    {const dir = $derived(direction(part, around))}
    <!-- The chat's title is the page's only first heading. -->
    <svelte:element this={part.tag.replace(/[1-5]/, (depth) => `${+depth + 1}`)} {dir}>
      {@render all(part.children, dir)}
    </svelte:element>
  {:else if part.type === 'strong' || part.type === 'em' || part.type === 's'}
    <svelte:element this={part.type === 's' ? 'del' : part.type}>
      {@render all(part.children, around)}
    </svelte:element>
  {:else if part.type === 'code_inline'}
    <code dir="ltr">{part.text}</code>
  {:else if part.tag === 'ul' || part.tag === 'ol'}
    {const dir = $derived(direction(part, around))}
    <svelte:element
      this={part.tag}
      start={part.attributes.start as number | undefined}
      class={part.markup === '+' ? 'plus' : undefined}
      style:--digits={part.children.at(-1)?.info.length}
      {dir}
    >
      {#each part.children as child, index (index)}{@render item(child, dir)}{/each}
    </svelte:element>
  {:else if part.type === 'checkbox'}
    <input type="checkbox" aria-label="Done" checked={part.text !== '[ ]'} disabled />
  {:else if part.type === 'fence' || part.type === 'code_block'}
    <Code text={part.text.replace(/\n$/, '')} caption={part.info} />
  {:else if part.type === 'formula' || part.type === 'display_formula'}
    <Formula formula={part} />
  {:else if part.type === 'table'}
    <Table table={part} dir={direction(part, around)} content={line} />
  {:else if part.type === 'link'}
    {const { href } = $derived(new URL(String(part.attributes.href)))}
    <a
      {href}
      title={part.attributes.title ? `${href}\n${part.attributes.title}` : href}
      dir="auto"
      draggable="false"
      onclick={(event) => open(event, href)}
      onauxclick={(event) => open(event, href)}
    >
      {#if plainText(part)}{@render all(part.children, around)}{:else}{href}{/if}
    </a>
  {:else if part.tag === 'br'}
    <br />
  {:else if part.type === 'hr'}
    <hr />
  {:else if part.text.includes('\n')}
    <span class="lines" dir="ltr">{part.text}</span>
  {:else}
    {part.text}
  {/if}
{/snippet}

{@render all(parts, 'ltr')}
