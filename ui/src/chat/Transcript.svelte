<script lang="ts">
  import ArrowDown from '@lucide/svelte/icons/arrow-down';
  import EyeOff from '@lucide/svelte/icons/eye-off';
  import { onMount, tick, untrack } from 'svelte';
  import { on } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import { nearby } from '../components/nearby';
  import type { Conversation } from '../state/conversation.svelte';
  import EachTable from '../tables/EachTable.svelte';
  import Answer from './Answer.svelte';
  import EmptyChat from './EmptyChat.svelte';
  import FindBar from './FindBar.svelte';
  import { finding } from './finder.svelte';
  import Question from './Question.svelte';
  import { reveal } from './reveal';
  import { Follower, topIn } from './scroll.svelte';

  const { conversation }: { conversation: Conversation } = $props();

  const KEEP_PLACE_AFTER_MS = 300;

  const page = $derived(conversation.page);
  const start = $derived(page.start);
  const unseen = $derived(conversation.detour === null ? (conversation.draft.usage?.unseen ?? 0) : 0);
  const bookmark = untrack(() => {
    const { bookmark, found } = conversation;
    return !found && page.messages.some(({ id }) => id === bookmark?.message) ? bookmark : null;
  });
  const follower = new Follower(
    untrack(() => !conversation.found && !bookmark),
    notePlace,
  );

  let column = $state<HTMLElement>();
  let announcement = $state('');

  // WebKit does not hold the reader's place when earlier messages arrive.
  $effect.pre(() => {
    void start;
    const first = untrack(() => column?.querySelector('article'));
    if (first) void tick().then(follower.pin(first));
  });

  onMount(() => {
    const article = bookmark && column?.querySelector(`[data-message='${bookmark.message}']`);
    if (article) follower.place(article, bookmark.top);
  });

  function notePlace(scroller: HTMLElement) {
    if (conversation.detour !== null || !scroller.isConnected) return;
    const isAtEnd = follower.following && conversation.atEnd;
    const articles = isAtEnd ? [] : [...scroller.querySelectorAll<HTMLElement>('[data-message]')];
    const first = articles.find((article) => topIn(scroller, article) + article.offsetHeight > 0);
    conversation.bookmark = first
      ? { message: Number(first.dataset.message), top: topIn(scroller, first) }
      : null;
  }

  $effect(() => {
    void conversation.bookmark;
    const timer = setTimeout(() => conversation.keepPlace(), KEEP_PLACE_AFTER_MS);
    return () => clearTimeout(timer);
  });

  onMount(() =>
    on('answersBegan', ({ chat }) => {
      if (chat !== conversation.chat.id) return;
      announcement = 'Answering';
      // A queued message goes in its own time, when the reader may be further up.
      if (!conversation.unsent.waiting) follower.follow();
    }),
  );

  onMount(() =>
    on('answerEnded', ({ message }) => {
      // A table says by itself how far it is.
      if (message.chat === conversation.chat.id && !page.messages.at(-2)?.each)
        announcement = message.text || 'No answer';
    }),
  );

  async function toEnd() {
    await conversation.loadEnd();
    follower.follow();
  }

  function loadLater() {
    follower.release();
    void conversation.loadLater();
  }
</script>

{#if finding.isOpen && column}<FindBar {conversation} {column} onjump={() => follower.release()} />{/if}
<div class="transcript">
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
  <section class="scroller" aria-label="Messages" tabindex="0" {@attach follower.attach}>
    <div class="column" bind:this={column}>
      {#if start > 0}
        {#key start}<div {@attach nearby('.scroller', () => conversation.loadEarlier())}></div>{/key}
      {/if}
      {#each page.messages as message, index (message.each ? message.versions[0] : message.id)}
        {const found = $derived(conversation.found?.message === message.id ? conversation.found : undefined)}
        {#if message.each}
          {const foundInRow = $derived(
            conversation.found?.message === page.messages[index + 1]?.id ? conversation.found : found,
          )}
          <article
            aria-label="A question about each file"
            data-message={message.id}
            data-place={start + index}
          >
            <EachTable {conversation} question={message} found={foundInRow} />
          </article>
        {:else if !page.messages[index - 1]?.each}
          <article
            class={[message.answer ? 'answer' : 'question', { found }]}
            aria-label={message.answer ? `Answer from ${message.answer.model}` : 'Your message'}
            data-message={message.id}
            data-place={start + index}
            {@attach found && ((article) => reveal(article, found.words))}
          >
            {#if message.answer}
              <Answer {conversation} {message} answer={message.answer} />
            {:else}
              <Question {conversation} {message} />
            {/if}
          </article>
        {/if}
        {#if start + index + 1 === unseen}
          <p class="cut soft small">
            <EyeOff size={14} aria-hidden="true" />The model no longer sees the messages above
          </p>
        {/if}
      {:else}
        <EmptyChat draft={conversation.draft} />
      {/each}
      {#if !conversation.atEnd}
        {#key conversation.end}<div {@attach nearby('.scroller', loadLater)}></div>{/key}
      {/if}
    </div>
  </section>
  {#if !follower.following && page.total > 0}
    <div class="to-end"><IconButton icon={ArrowDown} label="Go to the end" onclick={toEnd} /></div>
  {/if}
  <div class="unseen" aria-live="polite">{announcement}</div>
</div>

<style>
  .transcript {
    position: relative;
    flex: 1;
    min-height: 0;
  }

  .scroller {
    position: relative;
    height: 100%;
    overflow: hidden auto;
    overflow-anchor: none;
    outline-offset: -2px;
  }

  .column {
    display: flex;
    flex-direction: column;
    max-width: calc(var(--column) + 56px);
    min-height: 100%;
    margin: auto;
    padding: 20px 28px 20px;
  }

  .answer {
    margin: 2px 0 14px;
  }

  .found {
    border-radius: var(--radius);
    animation: found 2s;
  }

  @keyframes found {
    from {
      background: var(--accent-soft);
      box-shadow: 0 0 0 10px var(--accent-soft);
    }
  }

  .cut {
    display: flex;
    align-items: center;
    gap: 8px;
    margin-bottom: 22px;
  }

  .cut::before,
  .cut::after {
    content: '';
    flex: 1;
    border-top: 1px dashed var(--line-strong);
  }

  .to-end {
    position: absolute;
    bottom: 10px;
    left: calc(50% - 16px);
    display: flex;
    border: 1px solid var(--line-strong);
    border-radius: 50%;
    background: var(--ground-raised);
    box-shadow: 0 2px 8px rgb(0 0 0 / 12%);
    --radius: 50%;
  }
</style>
