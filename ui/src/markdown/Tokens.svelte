<script lang="ts">
  import type { MarkedToken, Token, Tokens } from 'marked';
  import { call } from '../api';
  import { type MathToken, withoutEntities } from './blocks';
  import Code from './Code.svelte';
  import Formula from './Formula.svelte';

  const { tokens }: { tokens: Token[] } = $props();

  function open(event: MouseEvent, url: string) {
    event.preventDefault();
    if (event.button < 2) void call('open_link', { url });
  }

  /** A table's cell has no other way to break a line. */
  function withBreaks(cell: Token[]): Token[] {
    const lines = (text: string) =>
      text.split(/(<br ?\/?>)/).map((raw, index) => ({ type: index % 2 ? 'br' : 'text', raw, text: raw }));
    return cell.flatMap((token) => (token.type === 'text' ? lines(token.text) : [token]));
  }
</script>

{#snippet all(list: Token[])}
  {#each list as token, index (index)}{@render one(token as MarkedToken | MathToken)}{/each}
{/snippet}

{#snippet row(cells: Tokens.TableCell[])}
  <tr>
    {#each cells as cell, index (index)}
      <svelte:element this={cell.header ? 'th' : 'td'} style:text-align={cell.align}>
        {@render all(withBreaks(cell.tokens))}
      </svelte:element>
    {/each}
  </tr>
{/snippet}

{#snippet one(token: MarkedToken | MathToken)}
  {#if token.type === 'text'}
    {#if token.tokens}{@render all(token.tokens)}{:else}{withoutEntities(token.text)}{/if}
  {:else if token.type === 'paragraph'}
    <p dir="auto">{@render all(token.tokens)}</p>
  {:else if token.type === 'strong' || token.type === 'em' || token.type === 'del'}
    <svelte:element this={token.type}>{@render all(token.tokens)}</svelte:element>
  {:else if token.type === 'codespan'}
    <code>{token.text}</code>
  {:else if token.type === 'heading'}
    <svelte:element this={`h${Math.min(6, token.depth + 1)}`} dir="auto">
      {@render all(token.tokens)}
    </svelte:element>
  {:else if token.type === 'list'}
    <svelte:element
      this={token.ordered ? 'ol' : 'ul'}
      start={token.start === '' ? undefined : token.start}
      dir="auto"
    >
      {#each token.items as item, index (index)}<li class={{ task: item.task }}>
          {@render all(item.tokens)}
        </li>{/each}
    </svelte:element>
  {:else if token.type === 'checkbox'}
    <input type="checkbox" aria-label="Done" checked={token.checked} disabled />
  {:else if token.type === 'code'}
    <Code text={token.text} language={token.lang?.split(/\s/)[0] ?? ''} />
  {:else if token.type === 'math'}
    <Formula tex={token.tex} display={token.display} />
  {:else if token.type === 'table'}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
    <div class="table" tabindex="0" dir="auto">
      <table>
        <thead>{@render row(token.header)}</thead>
        <tbody>
          {#each token.rows as cells, index (index)}{@render row(cells)}{/each}
        </tbody>
      </table>
    </div>
  {:else if token.type === 'blockquote'}
    <blockquote dir="auto">{@render all(token.tokens)}</blockquote>
  {:else if token.type === 'link' && /^https?:\/\//i.test(token.href) && URL.canParse(token.href)}
    {const { href } = $derived(new URL(token.href))}
    <a
      {href}
      title={href}
      draggable="false"
      onclick={(event) => open(event, href)}
      onauxclick={(event) => open(event, href)}
    >
      {@render all(token.tokens)}
    </a>
  {:else if token.type === 'escape'}
    {token.text}
  {:else if token.type === 'br'}
    <br />
  {:else if token.type === 'hr'}
    <hr />
  {:else if token.type !== 'space' && token.type !== 'def'}
    <!-- Tags, images and links of any other kind, stay as they were written. -->
    {token.raw}
  {/if}
{/snippet}

{@render all(tokens)}
