<!-- Some lines of what was read. They are laid out only once they come near the view, or hold the present match. -->
<script lang="ts">
  import { nearby } from '../components/nearby';
  import type { Match } from './blocks';

  const { text, matches, current }: { text: string; matches: Match[]; current?: Match } = $props();

  const LINE_LENGTH = 90;

  let isNear = $state(false);

  const guessedLines = $derived(Math.max(text.split('\n').length, text.length / LINE_LENGTH));
  const reveal = (mark: HTMLElement) => mark.scrollIntoView({ block: 'center' });
</script>

{#if isNear || (current && matches.includes(current))}
  <!-- prettier-ignore -->
  <pre class="as-read selectable">{#each matches as match, at (match.start)}{text.slice(matches[at - 1]?.end ?? 0, match.start)}<mark class={{ current: match === current }} {@attach match === current && reveal}>{text.slice(match.start, match.end)}</mark>{/each}{text.slice(matches.at(-1)?.end ?? 0)}</pre>
{:else}
  <div style:height="{guessedLines * 1.55}em" {@attach nearby('.read', () => (isNear = true))}></div>
{/if}

<style>
  mark {
    border-radius: 2px;
    background: var(--highlight);
    color: inherit;
  }

  .current {
    outline: 2px solid var(--accent);
  }
</style>
