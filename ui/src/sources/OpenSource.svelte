<!-- A source in its file: marked on its page and in its text, or played from its moment. -->
<script lang="ts">
  import { onDestroy, onMount } from 'svelte';
  import { type OpenPassage, type Passage, call, messageOf, urlOf } from '../api';
  import Dialog from '../components/Dialog.svelte';
  import Notice from '../components/Notice.svelte';
  import Spinner from '../components/Spinner.svelte';
  import { FILE_STATES, placeOf } from './words';

  const { message, source, onclose }: { message: number; source: Passage; onclose: () => void } = $props();

  const ORIGINS = {
    file: undefined,
    transcript: 'These are the words that the model made out.',
    note: 'This is the model’s note on that part of the file.',
  };

  let open = $state.raw<OpenPassage>();
  let failure = $state<string>();
  let recording = $state<string>();

  const reveal = (element: HTMLElement) => element.scrollIntoView({ block: 'start' });
  const percent = (share: number) => `${100 * share}%`;

  function play({ currentTarget: audio }: { currentTarget: HTMLAudioElement }) {
    audio.currentTime = source.seconds ?? 0;
    // A system that will not start it unasked still shows its controls.
    audio.play().catch(() => undefined);
  }

  async function fetchRecording(address: string) {
    const response = await fetch(urlOf(address));
    if (!response.ok) throw new Error(`${source.name} is too large to play here, or cannot be read.`);
    recording = URL.createObjectURL(new Blob([await response.arrayBuffer()], { type: source.mime ?? '' }));
  }

  onMount(async () => {
    try {
      open = await call('open_source', { message, number: source.number });
      if (open.recording) await fetchRecording(open.recording);
    } catch (error) {
      failure = messageOf(error);
    }
  });

  onDestroy(() => recording && URL.revokeObjectURL(recording));
</script>

<Dialog title="[{source.number}] {placeOf(source)}" width={open?.picture ? 1100 : 760} {onclose}>
  <div class="source">
    {#if failure}<Notice kind="error">{failure}</Notice>{/if}
    {#if open}
      {#if FILE_STATES[open.state]}
        <Notice kind="warning">{FILE_STATES[open.state]} This is what the model was shown of it.</Notice>
      {/if}
      {#if ORIGINS[source.origin]}<p class="soft">{ORIGINS[source.origin]}</p>{/if}
      {#if recording}
        <audio
          controls
          aria-label={source.name}
          src={recording}
          onloadedmetadata={play}
          onerror={() => (failure = `This system cannot play ${source.name}.`)}
        ></audio>
      {/if}
      <div class="sides">
        {#if open.picture}
          {const { address, width, height, marks } = $derived(open.picture)}
          <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
          <div class="side" role="document" aria-label="The page" tabindex="0">
            <div class="page" style:aspect-ratio="{width} / {height}">
              <img src={urlOf(address)} alt={placeOf(source)} draggable="false" />
              {#each marks as [left, top, right, bottom], index (index)}
                <span
                  class="line"
                  style:inset={[top, 1 - right, 1 - bottom, left].map(percent).join(' ')}
                  {@attach index === 0 && reveal}
                ></span>
              {/each}
            </div>
          </div>
        {/if}
        <!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
        <div class="side text" role="document" aria-label="The text" tabindex="0">
          <!-- prettier-ignore -->
          <pre class="as-read selectable">{open.before}<mark {@attach reveal}>{open.marked}</mark>{open.after}</pre>
        </div>
      </div>
    {:else if !failure}
      <p class="waiting soft"><Spinner /> Opening {source.name}…</p>
    {/if}
  </div>
</Dialog>

<style>
  .source {
    display: flex;
    flex-direction: column;
    gap: 10px;
    max-height: min(620px, calc(100vh - 144px));
  }

  .sides {
    display: flex;
    gap: 18px;
    min-height: 0;
  }

  .side {
    flex: 3 1 0;
    min-width: 0;
    overflow-y: auto;
  }

  .text {
    flex-grow: 2;
  }

  .page {
    position: relative;
    border: 1px solid var(--line);
  }

  img {
    display: block;
    width: 100%;
    height: 100%;
  }

  /* A page is white in either theme. */
  .line {
    position: absolute;
    border-radius: 2px;
    background: rgb(255 200 0 / 32%);
  }

  mark,
  .line {
    scroll-margin-top: 72px;
  }

  audio {
    flex: none;
    width: 100%;
  }

  .waiting {
    display: flex;
    align-items: center;
    gap: 6px;
  }
</style>
