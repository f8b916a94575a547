<!-- A picture at full size. It steps through the chat's pictures, or through a document's pages. -->
<script lang="ts">
  import ChevronLeft from '@lucide/svelte/icons/chevron-left';
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import X from '@lucide/svelte/icons/x';
  import ZoomIn from '@lucide/svelte/icons/zoom-in';
  import ZoomOut from '@lucide/svelte/icons/zoom-out';
  import { onMount } from 'svelte';
  import { type FileRef, type Mark, type ShownView, call, fileRef, messageOf } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import { modal } from '../components/modal';
  import Spinner from '../components/Spinner.svelte';
  import { focusComposer } from '../composer/focus';
  import { inTurn } from '../state/inTurn';
  import { model } from '../state/model.svelte';
  import { view as visible } from '../state/view.svelte';
  import type { Area } from './area';
  import Boxes from './Boxes.svelte';
  import Zoomable from './Zoomable.svelte';

  interface Props {
    file: FileRef;
    /** Which of the file's views comes first. `marks` are on that one. */
    number?: number;
    marks?: Mark[];
    /** It is told whether the user has gone on to ask something. */
    onclose: (hasAsked?: boolean) => void;
  }

  const { file, number = 0, marks = [], onclose }: Props = $props();

  const next = inTurn();

  let files = $state.raw<FileRef[]>([]);
  let views = $state.raw<ShownView[]>([]);
  let place = $state({ file: 0, view: 0 });
  let failure = $state('');
  let isBusy = $state(false);
  let zoom = $state(1);
  let zoomable = $state<Zoomable>();
  let what = $state('');

  const conversation = $derived(visible.conversation);
  const view = $derived(views[place.view]);
  const current = $derived(files[place.file] ?? file);
  const has = (by: number) => Boolean(views[place.view + by] ?? files[place.file + by]);

  /** A failure is shown in place of the hint. */
  async function attempt(task: () => Promise<unknown>) {
    [failure, isBusy] = ['', true];
    await task().catch((error) => (failure = messageOf(error)));
    isBusy = false;
  }

  /** A negative `view` counts from the file's end. */
  async function show(index: number, view: number) {
    [views, place, zoom] = [[], { file: index, view: 0 }, 1];
    views = await call('views', { file: current });
    place.view = view < 0 ? views.length + view : view;
  }

  function step(by: number) {
    return next(async () => {
      if (views[place.view + by]) [place.view, zoom] = [place.view + by, 1];
      else if (has(by)) await attempt(() => show(place.file + by, Math.min(0, by)));
    });
  }

  async function ask(task: (chat: number, of: ShownView['of']) => Promise<unknown>) {
    if (isBusy || !view || !conversation) return;
    // The chat may be redrawn before this ends, and the viewer with it.
    const [chat, of, close] = [conversation.chat.id, view.of, onclose];
    await attempt(async () => {
      await task(chat, of);
      close(true);
      setTimeout(focusComposer);
    });
  }

  const askAbout = (area: Area) => ask((chat, view) => call('attach_region', { chat, view, area }));

  function find(event: SubmitEvent) {
    event.preventDefault();
    void ask(async (chat, view) => {
      await model.ensureLoaded();
      await conversation?.stayHere();
      await call('find_in_picture', { chat, view, what });
    });
  }

  function onkeydown(event: KeyboardEvent) {
    if (event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey) return;
    const keys: Record<string, () => unknown> = {
      '+': () => zoomable?.zoomBy(1),
      '=': () => zoomable?.zoomBy(1),
      '-': () => zoomable?.zoomBy(-1),
      '0': () => (zoom = 1),
      // Once it is zoomed, the arrows pan.
      ...(zoom === 1 && { ArrowLeft: () => step(-1), ArrowRight: () => step(1) }),
    };
    if (keys[event.key]) event.preventDefault();
    keys[event.key]?.();
  }

  onMount(() =>
    attempt(async () => {
      const all = conversation ? (await call('pictures', { chat: conversation.chat.id })).map(fileRef) : [];
      const index = all.findIndex(({ hash }) => hash === file.hash);
      files = index < 0 ? [file] : all.with(index, file);
      await show(Math.max(0, index), number);
    }),
  );
</script>

<dialog class="lightbox" aria-label={current.name} onclose={() => onclose()} {onkeydown} {@attach modal}>
  <div class="bar">
    <bdi class="clipped">{current.name}</bdi>
    <span class="about soft">{view ? (view.label ?? `${view.width} × ${view.height}`) : ''}</span>
    {#if has(-1) || has(1)}
      <IconButton
        icon={ChevronLeft}
        label="Previous picture"
        aria-disabled={!has(-1)}
        onclick={() => step(-1)}
      />
      <IconButton icon={ChevronRight} label="Next picture" aria-disabled={!has(1)} onclick={() => step(1)} />
    {/if}
    <IconButton icon={ZoomOut} label="Zoom out" onclick={() => zoomable?.zoomBy(-1)} />
    <IconButton icon={ZoomIn} label="Zoom in" onclick={() => zoomable?.zoomBy(1)} />
    <IconButton icon={X} label="Close" onclick={() => onclose()} />
  </div>
  <div class="stage">
    {#if view}
      {#key view}
        <Zoomable bind:this={zoomable} bind:zoom {view} onregion={askAbout}>
          {#if current.hash === file.hash && place.view === number}<Boxes {marks} />{/if}
        </Zoomable>
      {/key}
    {/if}
  </div>
  <form class="bar" onsubmit={find}>
    {#if isBusy}<Spinner />{/if}
    <span class={['about', { soft: !failure }]} role="status">
      {failure || `Drag a region to ask about it.${zoom > 1 ? ' Shift and drag to pan.' : ''}`}
    </span>
    {#if zoom > 1}
      <button type="button" class="button" onclick={() => zoomable && askAbout(zoomable.areaInView())}>
        Ask about this view
      </button>
    {/if}
    <input class="field" aria-label="What to find" placeholder="Find…" dir="auto" bind:value={what} />
    <button class="button" disabled={!what.trim() || conversation?.answering}>Find</button>
  </form>
</dialog>

<style>
  dialog {
    --text: #fff;
    --text-soft: #c5cccc;
    --hover: rgb(255 255 255 / 14%);
    --ground-raised: #252929;
    --ground-sunken: #2a2e2f;
    --line-strong: #474e4f;
    --accent: #4fd1c0;
    width: 100vw;
    max-width: none;
    height: 100vh;
    max-height: none;
    padding: 0;
    border: 0;
    background: #101213;
    color: var(--text);
    font-size: var(--size-control);
  }

  dialog[open],
  .stage {
    display: flex;
    flex-direction: column;
  }

  .stage {
    flex: 1;
    min-height: 0;
    padding: 0 16px;
  }

  .bar {
    display: flex;
    align-items: center;
    gap: 6px;
    min-height: 50px;
    padding: 0 16px;
  }

  .about {
    flex: 1;
  }

  bdi + .about {
    margin-inline-start: 6px;
    white-space: nowrap;
  }

  .bar :global([aria-disabled='true']) {
    opacity: 0.45;
  }

  input {
    width: 160px;
  }
</style>
