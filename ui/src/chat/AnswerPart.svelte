<!-- One part of an answer. Only the model's own words are Markdown: what a tool or a file said is plain text. -->
<script lang="ts">
  import type { Attached, Part } from '../api';
  import Markdown from '../markdown/Markdown.svelte';
  import AnswerText from '../pictures/AnswerText.svelte';
  import CheckedText from '../sources/CheckedText.svelte';
  import CheckList from '../sources/CheckList.svelte';
  import SourceList from '../sources/SourceList.svelte';
  import { count, lapse } from '../words';
  import Attachment from './Attachment.svelte';
  import Fold from './Fold.svelte';
  import { toolOf } from './parts';

  interface Props {
    message: number;
    part: Part;
    /** All of the answer's parts and files. */
    parts: Part[];
    attachments: Attached[];
    /** It is the last part of an unfinished answer. */
    ongoing: boolean;
    /** How long all of the answer's thinking took, which its first thought says. */
    thoughtMs: number;
    /** The words of the search that led to this answer. A part that holds one is unfolded. */
    found: string[];
    /** Shows the source with this number. */
    onopen: (number: number) => void;
  }

  const { message, part, parts, attachments, ongoing, thoughtMs, found, onopen }: Props = $props();

  const checks = $derived(parts.find((it) => it.type === 'checks')?.checks ?? []);

  const isFound = (...texts: string[]) => found.some((word) => texts.some((text) => text.includes(word)));
</script>

{#if part.type === 'text'}
  <div class="prose">
    <AnswerText {message} text={part.text} {ongoing} words={checks.length > 0 ? words : undefined} />
  </div>
{:else if part.type === 'thought'}
  {const duration = $derived(
    part === parts.find(({ type }) => type === 'thought') ? ` for ${lapse(thoughtMs)}` : '',
  )}
  <div class="thought">
    <Fold label="{ongoing ? 'Thinking' : 'Thought'}{duration}" {ongoing} startsOpen={ongoing}>
      <Markdown text={part.text.trim()} />
    </Fold>
  </div>
{:else if part.type === 'toolCall'}
  {const hasResult = $derived(parts.some((it) => it.type === 'toolResult' && it.call === part.id))}
  <Fold
    label="{hasResult ? 'Called' : 'Asked for'} {part.name}{part.server ? ` on ${part.server}` : ''}"
    {ongoing}
    startsOpen={isFound(part.name, part.arguments)}
  >
    <p class="verbatim code selectable">{part.arguments}</p>
  </Fold>
{:else if part.type === 'toolResult'}
  <Fold
    label="{part.isError ? 'Error' : 'Result'} from {toolOf(parts, part.call)}"
    startsOpen={isFound(part.text)}
  >
    <p class="verbatim code selectable">{part.text}</p>
    {#each attachments.filter(({ file }) => part.files.includes(file.hash)) as attached (attached.id)}
      <div class="file"><Attachment {attached} side={240} /></div>
    {/each}
  </Fold>
{:else if part.type === 'notice'}
  <p class="notice soft small selectable">{part.text}</p>
{:else if part.type === 'note'}
  {const notes = $derived(parts.flatMap((it) => (it.type === 'note' ? [it.note] : [])))}
  {#if part.note === notes[0]}
    <Fold label="Took {count(notes.length, 'note')}" startsOpen={false}>
      {#each notes as { place, text }, index (index)}
        <p class="place selectable"><bdi>{place}</bdi></p>
        <p class="verbatim selectable" dir="auto">{text}</p>
      {/each}
    </Fold>
  {/if}
{:else if part.type === 'checks'}
  <CheckList checks={part.checks} />
{:else if part.type === 'cells'}
  <!-- Its table shows them. -->
{:else if part.sources.length === 0}
  <p class="notice soft">No passage matched.</p>
{:else}
  <Fold
    label="Read {count(
      part.sources.length,
      part.sources.every(({ origin }) => origin === 'note') ? 'note' : 'passage',
    )}"
    startsOpen={isFound(...part.sources.flatMap(({ name, text }) => [name, text]))}
  >
    <SourceList {message} sources={part.sources} {onopen} />
  </Fold>
{/if}

{#snippet words(text: string)}<CheckedText {text} {checks} {onopen} />{/snippet}

<style>
  .prose {
    font-size: var(--size-reading);
  }

  .prose:not(:last-child),
  .notice {
    margin-bottom: 6px;
  }

  .verbatim,
  .place {
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }

  .code {
    font-family: var(--font-code);
    font-size: calc(var(--size-small) * var(--text-scale));
  }

  .place {
    font-weight: 600;
  }

  .place:not(:first-child),
  .file {
    margin-top: 8px;
  }
</style>
