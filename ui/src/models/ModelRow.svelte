<!-- One model at any stage of its life: on offer, on its way, or on disk. -->
<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import ShieldCheck from '@lucide/svelte/icons/shield-check';
  import Trash from '@lucide/svelte/icons/trash-2';
  import X from '@lucide/svelte/icons/x';
  import type { Snippet } from 'svelte';
  import { type Fit, call } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import Notice from '../components/Notice.svelte';
  import Spinner from '../components/Spinner.svelte';
  import DownloadProgress from './DownloadProgress.svelte';
  import FitBadge from './FitBadge.svelte';
  import { type Use, answersTo, isRunning, library, troubleWith } from './library.svelte';
  import Trouble from './Trouble.svelte';
  import { size } from './words';

  interface Props {
    /** What it is downloaded or found by. */
    name: string;
    title: string;
    summary?: string;
    facts?: string[];
    needs?: { fit: Fit; memoryBytes: number };
    recommended?: boolean;
    /** Whether a download would bring a model that sees. */
    sees?: boolean;
    /** Whether it can be deleted here once it is on disk. */
    deletable?: boolean;
    /** The path of the model in use. */
    current?: string;
    onuse?: Use;
    waysOut?: Snippet;
  }

  const {
    name,
    title,
    summary,
    facts = [],
    needs,
    recommended,
    sees = false,
    deletable,
    current,
    onuse,
    waysOut,
  }: Props = $props();

  const download = $derived(library.downloads.find(answersTo(name)));
  const model = $derived.by(() => {
    if (download) return undefined;
    return deletable ? library.onDisk.find((it) => it.name === name) : library.copyOf(name, sees);
  });
  const problem = $derived.by(() => {
    if (download?.state.kind === 'failed') return troubleWith(download);
    return model ? undefined : library.problems.get(name);
  });
  const updateBytes = $derived(deletable && model ? library.updates.get(name) : undefined);
  /** It serves another model, and is never chosen itself. */
  const isHelper = $derived(model && (model.drafter || library.isEmbedder(model)));
  const isAway = $derived(model?.condition === 'unavailable');
  const repair = () => library.download(model?.name ?? name, 'repair_model');
  const start = () => library.download(download?.name ?? name);
  const pause = () => library.after(call('pause_download', { name: download?.name ?? name }));

  /** One button through every stage, so that the keyboard keeps its place. */
  const action = $derived.by(() => {
    if (library.asking.has(name) && !download) return { label: 'Stop', run: pause, stops: true };
    if (model?.condition === 'damaged') return { label: 'Repair', run: repair };
    if (model)
      return model.problem || isHelper || model.path === current
        ? undefined
        : { label: 'Use', run: () => onuse?.(model) };
    if (download?.state.kind === 'elsewhere') return undefined;
    if (download && isRunning(download)) return { label: 'Pause', run: pause, stops: true };
    return { label: problem ? 'Try again' : download ? 'Resume' : 'Download', run: start };
  });

  let confirming = $state(false);

  async function remove(): Promise<void> {
    confirming = false;
    const command = download ? 'cancel_download' : 'remove_model';
    await library.after(call(command, { name: (download ?? model)?.name ?? name }));
  }
</script>

<li aria-label={title}>
  <div class="main">
    <div class="words">
      <div class="heading">
        <h3 title={model?.path ?? name}>{title}</h3>
        {#if recommended}<span class="badge accent">Recommended</span>{/if}
        {#if isAway}<span class="badge">Unavailable</span>{/if}
        {#if model?.condition === 'damaged'}<span class="badge">Damaged</span>{/if}
        {#if needs && !model?.problem}<FitBadge {...model ?? needs} />{/if}
      </div>
      {#if summary}<p>{summary}</p>{/if}
      {#if facts.length > 0}<p class="soft small">{facts.join(' · ')}</p>{/if}
    </div>
    {#if deletable && model?.source === 'bezel' && !model.problem}
      <IconButton icon={ShieldCheck} label="Check the files of {title}" onclick={repair} />
    {/if}
    {#if action}
      <!-- The second half of a double click must not undo the first. -->
      <button
        class={['button action', { primary: recommended && !action.stops && !problem }]}
        aria-label="{action.label} {title}"
        onclick={(event) => event.detail < 2 && action.run()}
      >
        {action.label}
      </button>
    {:else if model && !model.problem && (isHelper || model.path === current)}
      <span class="action in-use">
        <Check size={15} aria-hidden="true" />{isHelper ? 'Installed' : 'In use'}
      </span>
    {/if}
    {#if download?.repairing && download.state.kind !== 'elsewhere'}
      <IconButton icon={X} label="Cancel the repair of {title}" onclick={remove} />
    {:else if download && download.state.kind !== 'elsewhere'}
      <IconButton icon={X} label="Cancel the download of {title}" onclick={() => (confirming = true)} />
    {:else if deletable && model?.source === 'bezel'}
      <IconButton
        icon={Trash}
        label="{isAway ? 'Forget' : 'Delete'} {title}"
        onclick={() => (confirming = true)}
      />
    {:else if deletable}
      <span class="gap"></span>
    {/if}
  </div>

  {#if download}
    <DownloadProgress {download} />
  {:else if library.asking.has(name)}
    <p class="asking soft small" role="status"><Spinner />Asking Hugging Face for the files…</p>
  {:else if model?.problem}
    <Notice kind="warning">{model.problem}</Notice>
  {:else if updateBytes !== undefined}
    <Notice>
      A newer revision is on Hugging Face, a {size(Math.max(updateBytes, 1000))} download. It replaces this one
      once it has arrived.
      {#snippet actions()}
        <button
          class="button"
          aria-label="Update {title}"
          onclick={() => library.download(name, 'download_update')}
        >
          Update
        </button>
      {/snippet}
    </Notice>
  {/if}
  {#if problem}<Trouble {problem} onretry={start} {waysOut} />{/if}
  {#if confirming && (download || model)}
    <Notice kind="warning">
      {#if download}
        Cancel, and delete the {size(download.doneBytes)} downloaded so far?
      {:else if isAway}
        Forget {title}? Its files stay on their drive.
      {:else}
        Delete {title} from this computer? Your chats stay.
      {/if}
      {#snippet actions()}
        <button class="button" onclick={() => (confirming = false)} {@attach (it) => it.focus()}>Keep</button>
        <button class="button danger" onclick={remove}>{isAway ? 'Forget' : 'Delete'}</button>
      {/snippet}
    </Notice>
  {/if}
</li>

<style>
  li {
    display: flex;
    flex-direction: column;
    gap: 10px;
    padding: 12px 14px;
  }

  .main {
    display: flex;
    align-items: center;
    gap: 6px;
  }

  .words {
    display: grid;
    flex: 1;
    gap: 2px;
    margin-inline-end: 10px;
    overflow-wrap: anywhere;
  }

  .heading {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 2px 6px;
  }

  h3 {
    margin-inline-end: 2px;
    font-size: var(--size-reading);
  }

  .action {
    min-width: 96px;
  }

  .in-use,
  .asking {
    display: flex;
    align-items: center;
    gap: 6px;
  }

  .in-use {
    justify-content: center;
    color: var(--accent);
    font-weight: 500;
  }

  .gap {
    width: 30px;
  }
</style>
