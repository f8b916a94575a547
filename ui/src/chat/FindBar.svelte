<script lang="ts">
  import ChevronDown from '@lucide/svelte/icons/chevron-down';
  import ChevronUp from '@lucide/svelte/icons/chevron-up';
  import SearchIcon from '@lucide/svelte/icons/search';
  import X from '@lucide/svelte/icons/x';
  import { onDestroy, tick, untrack } from 'svelte';
  import type { Matches } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import { isComposing } from '../components/keys';
  import { focusComposer } from '../composer/focus';
  import type { Conversation } from '../state/conversation.svelte';
  import { inTurn } from '../state/inTurn';
  import { Finder, finding } from './finder.svelte';
  import { rangesOf } from './ranges';
  import { keepInView, mark } from './reveal';

  interface Props {
    conversation: Conversation;
    /** What holds the messages. */
    column: HTMLElement;
    /** Called before other messages take the place of those that are held. */
    onjump: () => void;
  }

  const { conversation, column, onjump }: Props = $props();

  const finder = new Finder();
  const next = inTurn();

  let searched: string | undefined;
  let letGo: (() => void) | undefined;

  /** An answer to "Ask each" is the chosen row of its question's table. */
  function wordsAt(place: number): Element[] {
    const own = `[data-place='${place}'] :is(p.words, .prose, .asked)`;
    const row = `[data-place='${place - 1}'] tr:has([type=radio]:checked) :is(.markdown, .cell)`;
    return [...column.querySelectorAll(`${own}, ${row}`)];
  }

  function rangesAt({ place, spellings }: Matches): Range[] {
    return holds(place) ? wordsAt(place).flatMap((words) => rangesOf(words, spellings)) : [];
  }

  const holds = (place: number) => place >= conversation.page.start && place < conversation.end;

  /** A match inside a formula's TeX is counted but not drawn, so there may be fewer. */
  function currentRange(): Range | undefined {
    const matches = finder.matches?.find(({ place }) => place === finder.current?.place);
    const ranges = matches ? rangesAt(matches) : [];
    return ranges[finder.current?.index ?? 0] ?? ranges.at(-1);
  }

  function firstPlaceInView(): number {
    const { top } = (column.parentElement ?? column).getBoundingClientRect();
    const messages = [...column.querySelectorAll<HTMLElement>('[data-place]')];
    return Number(messages.find((it) => it.getBoundingClientRect().bottom > top)?.dataset.place ?? 0);
  }

  async function search(query: string) {
    if (query !== finding.query) return;
    const matches = query.trim() ? await conversation.find(query) : [];
    if (query !== finding.query || !finding.isOpen) return;
    finder.update(matches, finder.current ?? { place: firstPlaceInView(), index: 0 });
    if (query !== searched) await jump();
    searched = query;
  }

  async function jump() {
    letGo?.();
    if (!finder.current) return;
    const { place } = finder.current;
    if (!holds(place)) {
      onjump();
      await conversation.loadAround(place);
    }
    await tick();
    const message = wordsAt(place)[0]?.closest('article');
    if (message) letGo = keepInView(message, currentRange);
  }

  function step(by: number) {
    return next(async () => {
      finder.step(by);
      await jump();
    });
  }

  function close() {
    finding.isOpen = false;
    focusComposer();
  }

  function onFieldKey(event: KeyboardEvent) {
    if (event.key !== 'Enter' || isComposing(event)) return;
    event.preventDefault();
    void step(event.shiftKey ? -1 : 1);
  }

  /** This comes after a dialog and what has the focus, and before the composer stops an answer. */
  function onDocumentKey(event: KeyboardEvent) {
    const isTaken = event.defaultPrevented || isComposing(event) || document.querySelector('dialog');
    if (event.key !== 'Escape' || isTaken) return;
    event.preventDefault();
    close();
  }

  // Another page may be another branch, or have a new answer.
  $effect(() => {
    void conversation.page;
    const { query } = finding;
    void next(() => search(query));
  });

  $effect(() => {
    const matches = finder.matches ?? [];
    return untrack(() => mark('match', column, () => matches.flatMap(rangesAt)));
  });

  $effect(() => {
    void [finder.matches, finder.current];
    return untrack(() => mark('current-match', column, () => [currentRange() ?? []].flat(), 1));
  });

  onDestroy(() => {
    letGo?.();
    finding.isOpen = false;
  });
</script>

<svelte:document onkeydown={onDocumentKey} />

<div class="find soft" role="search" aria-label="This chat">
  <SearchIcon size={15} aria-hidden="true" />
  <input
    id="find"
    aria-label="Find in this chat"
    placeholder="Find in this chat"
    dir="auto"
    autocomplete="off"
    spellcheck="false"
    bind:value={finding.query}
    onkeydown={onFieldKey}
  />
  <span class="count small" role="status">
    {#if finder.total > 0}
      {finder.number.toLocaleString('en')} of {finder.total.toLocaleString('en')}
    {:else if finder.matches && finding.query.trim()}
      No matches
    {/if}
  </span>
  <IconButton
    icon={ChevronUp}
    label="Previous match"
    small
    disabled={!finder.total}
    onclick={() => step(-1)}
  />
  <IconButton icon={ChevronDown} label="Next match" small disabled={!finder.total} onclick={() => step(1)} />
  <IconButton icon={X} label="Close find" small onclick={close} />
</div>

<style>
  .find {
    display: flex;
    flex: none;
    align-items: center;
    gap: 4px;
    height: 38px;
    padding-inline: 18px 12px;
    border-bottom: 1px solid var(--line);
  }

  .find:has(input:focus) {
    border-color: var(--accent);
  }

  input {
    flex: 1;
    min-width: 0;
    padding: 0 4px;
    border: 0;
    outline: none;
    background: none;
    color: var(--text);
  }

  .count {
    margin-inline-end: 6px;
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }
</style>
