<!-- What stands between the draft and an answer: the model's state, and whatever was refused. -->
<script lang="ts" module>
  import { SvelteSet } from 'svelte/reactivity';

  /** Dismissed in one chat is dismissed in all. */
  const dismissed = new SvelteSet<string>();
</script>

<script lang="ts">
  import X from '@lucide/svelte/icons/x';
  import { actions as menu } from '../actions';
  import { type Thrown, call } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import MoreMessages from '../components/MoreMessages.svelte';
  import Notice from '../components/Notice.svelte';
  import Progress from '../components/Progress.svelte';
  import StepButtons from '../components/StepButtons.svelte';
  import { nextSteps } from '../nextSteps';
  import DroppedFolders from '../sources/DroppedFolders.svelte';
  import type { Conversation } from '../state/conversation.svelte';
  import { model } from '../state/model.svelte';
  import { session } from '../state/session.svelte';
  import { tableSetup } from '../tables/setup.svelte';
  import MissingTools from '../tools/MissingTools.svelte';
  import { sentence } from '../words';
  import { focusComposer } from './focus';

  const { conversation, oneach }: { conversation: Conversation; oneach: () => void } = $props();

  const draft = $derived(conversation.draft);

  const MOST_REFUSALS_APART = 3;

  const { current, state: now } = $derived(model);
  const foreseen = $derived.by((): Thrown | undefined => {
    if (!model.ready || !draft.usage?.refusal) return undefined;
    return { message: draft.usage.refusal, code: draft.usage.refusalCode ?? undefined };
  });
  const blocker = $derived(draft.unsent ?? draft.unsaved ?? foreseen);
  const refusals = $derived(
    draft.refusals.length > MOST_REFUSALS_APART ? [draft.refusals] : draft.refusals.map((it) => [it]),
  );
  const skipped = $derived(model.ready ? (draft.usage?.skipped ?? []) : []);
  const transcribed = $derived(model.ready ? (draft.usage?.transcribed ?? []) : []);

  const warnings = $derived(
    [
      ...(model.ready?.notices ?? []).map(sentence),
      ...(skipped.length > 0
        ? [`${current?.name} cannot use ${skipped.join(', ')} from earlier in this chat.`]
        : []),
    ].filter((warning) => !dismissed.has(warning)),
  );
</script>

<div class="notices">
  {#if !current}
    <Notice>
      Choose a model to go on with this chat.
      {#snippet actions()}<button class="button primary" onclick={menu.models}>
          Choose a model…
        </button>{/snippet}
    </Notice>
  {:else if now?.kind === 'loading' || now?.kind === 'downloading'}
    {const label = $derived(`${now.kind === 'loading' ? 'Loading' : 'Downloading'} ${current.name}`)}
    <div class="loading">
      <span class="clipped">{label}…</span>
      <div class="bar"><Progress value={now.percent / 100} {label} /></div>
      <button class="button" aria-label="Stop {now.kind}" onclick={() => call('unload_model')}>Stop</button>
    </div>
  {:else if now?.kind === 'unloaded'}
    <Notice>
      {current.name} is not in memory. It loads when you send a message.
      {#snippet actions()}<button class="button" onclick={() => model.ensureLoaded()}>
          Load now
        </button>{/snippet}
    </Notice>
  {:else if now?.kind === 'failed'}
    {const steps = $derived(nextSteps(now.code, 'model'))}
    <Notice kind="error">
      {sentence(`Could not load ${current.name}: ${now.message}`)}
      {#snippet actions()}
        <StepButtons {steps} />
        {#if session.settings.device}
          <button class="button" onclick={() => session.change({ device: null })}>Use any device</button>
        {/if}
        <button class="button" onclick={() => model.ensureLoaded()}>Try again</button>
        {#if steps.length === 0}<button class="button" onclick={menu.models}>Choose another…</button>{/if}
      {/snippet}
    </Notice>
  {/if}

  {#if blocker?.code === 'contextFull' && draft.usage?.fitsEach}
    <Notice>
      These files are too much for one message, but fit one at a time.
      {#snippet actions()}<button class="button primary" onclick={oneach}>Ask each</button>{/snippet}
    </Notice>
  {:else if blocker}
    <Notice kind="error">
      {blocker.message}
      {#snippet actions()}<StepButtons steps={nextSteps(blocker.code)} />{/snippet}
    </Notice>
  {/if}

  <DroppedFolders
    chat={draft.chat}
    onchosen={focusComposer}
    ontable={(files) => tableSetup.open(conversation, 'dropped', files)}
  />
  <MissingTools />

  {#each warnings as warning, index (index)}
    <Notice kind="warning">
      {warning}
      {#snippet actions()}<IconButton
          icon={X}
          label="Dismiss"
          small
          onclick={() => dismissed.add(warning)}
        />{/snippet}
    </Notice>
  {/each}

  {#if transcribed.length > 0}
    <Notice>
      There is too much sound in {transcribed.join(', ')} for the context. The model will transcribe it first, and
      answer from the transcript.
    </Notice>
  {/if}

  {#each refusals as group (group[0]?.message)}
    {const [first, ...more] = $derived(group.map(({ message }) => message))}
    <Notice kind="error">
      {first}<MoreMessages messages={more} />
      {#snippet actions()}
        <StepButtons
          steps={group.map(({ code }) => nextSteps(code, 'attachment')).find(({ length }) => length) ?? []}
        />
        <IconButton
          icon={X}
          label="Dismiss"
          small
          onclick={() => (draft.refusals = draft.refusals.filter((other) => !group.includes(other)))}
        />
      {/snippet}
    </Notice>
  {/each}
</div>

<style>
  .notices {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    grid-auto-rows: max-content;
    gap: 6px;
    max-height: 32vh;
    overflow-y: auto;
  }

  .notices:has(:global(*)) {
    min-height: 42px;
    margin-bottom: 8px;
  }

  .loading {
    display: flex;
    align-items: center;
    gap: 14px;
    height: 42px;
    padding: 0 6px 0 14px;
    border-radius: 10px;
    background: var(--ground-sunken);
  }

  .bar {
    flex: 1 0 80px;
  }
</style>
