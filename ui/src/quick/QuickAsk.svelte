<!-- The small window that a shortcut brings up over any program. -->
<script lang="ts">
  import Clipboard from '@lucide/svelte/icons/clipboard';
  import History from '@lucide/svelte/icons/history';
  import Scan from '@lucide/svelte/icons/scan';
  import { onMount } from 'svelte';
  import { actions } from '../actions';
  import { type Action, call, on } from '../api';
  import Transcript from '../chat/Transcript.svelte';
  import Composer from '../composer/Composer.svelte';
  import DropTarget from '../composer/DropTarget.svelte';
  import { focusComposer } from '../composer/focus';
  import { isLongText } from '../composer/paste';
  import Frame from '../Frame.svelte';
  import Still from '../pictures/Still.svelte';
  import { actionFor, isPressed } from '../shortcuts';
  import type { Conversation } from '../state/conversation.svelte';
  import { presets } from '../state/presets.svelte';
  import { session } from '../state/session.svelte';
  import { view } from '../state/view.svelte';
  import { isMac } from '../system';
  import { tableSetup } from '../tables/setup.svelte';
  import { someOf } from '../words';
  import { quick } from './quick.svelte';

  const OWN_ACTIONS: Action[] = ['attach', 'snip', 'stop', 'regenerate', 'copyAnswer', 'toggleThinking'];

  const chat = $derived(view.conversation?.chat.id);
  const offer = $derived.by(() => {
    const { copied } = quick;
    if (copied?.type === 'files') return `Attach ${someOf(copied.names)}`;
    if (copied?.type === 'text') return `Paste “${copied.excerpt}”`;
    return copied && 'Attach the copied picture';
  });

  // A table would be filled in memory and lost, so it is set up in the main window.
  $effect(() => {
    if (!tableSetup.subject || quick.isTemporary || !view.conversation?.chat.temporary) return;
    tableSetup.close();
    void quick.carryToMain();
  });

  async function takeCopied({ draft }: Conversation) {
    focusComposer();
    if (quick.copied?.type !== 'text') return void (await call('paste', { chat: draft.chat }));
    const text = (await call('copied_text')) ?? '';
    if (isLongText(text)) await draft.attachText(text);
    else draft.type(`${text}\n\n`);
  }

  function act(action?: Action): boolean {
    const isOwn = action !== undefined && OWN_ACTIONS.includes(action);
    if (isOwn) actions[action]();
    return isOwn;
  }

  /** Only a Mac gives this window the menu bar. */
  function onkeydown(event: KeyboardEvent) {
    const carries = isPressed('CmdOrCtrl+E', event) && !document.querySelector('dialog');
    if (carries) void quick.carryToMain();
    if (carries || (!isMac() && act(actionFor(session.menus, event)))) event.preventDefault();
  }

  $effect(() => void (chat !== undefined && presets.refresh()));

  // Models, settings and tools are the main window's.
  $effect(() => {
    if (!session.dialog) return;
    session.dialog = undefined;
    void quick.carryToMain();
  });

  onMount(() => on('menu', ({ action }) => act(action)));
  onMount(() => on('quickAsk', focusComposer));
  onMount(() => addEventListener('closerequested', () => quick.putAway()));
</script>

<svelte:window {onkeydown} />

{#if view.conversation}
  {const conversation = $derived(view.conversation)}
  {const isBlank = $derived(conversation.page.total === 0)}
  {const picture = $derived(
    conversation.draft.attachments.findLast((it) => it.file.mime.startsWith('image/')),
  )}
  <main>
    <header>
      <h1 class="unseen">Quick ask</h1>
      {#if isBlank && conversation.chat.temporary}
        <label class="soft">
          <input
            type="checkbox"
            bind:checked={quick.isTemporary}
            onchange={() => setTimeout(focusComposer)}
          />Temporary chat
        </label>
      {:else if conversation.chat.temporary}
        <span class="soft">Temporary chat</span>
      {/if}
      <button class="button quiet carry" onclick={() => quick.carryToMain()}>
        Open in Bezel <kbd class="soft small">{isMac() ? '⌘' : 'Ctrl+'}E</kbd>
      </button>
    </header>
    {#key conversation}
      {#if !isBlank}
        <Transcript {conversation} />
      {:else if picture}
        <div class="stage"><Still attached={picture} /></div>
      {:else}
        <div class="stage">
          {#if offer && conversation.draft.empty}
            <button class="button" onclick={() => takeCopied(conversation)}>
              <Clipboard size={15} aria-hidden="true" /><span class="clipped">{offer}</span>
            </button>
          {/if}
          <button class="button" onclick={actions.snip}>
            <Scan size={15} aria-hidden="true" />Snip the screen
          </button>
          {#if quick.last && conversation.draft.empty}
            <button class="button" onclick={() => quick.bringBack()}>
              <History size={15} aria-hidden="true" />Bring back the last one
            </button>
          {/if}
        </div>
      {/if}
      <Composer {conversation} onsend={(how) => quick.send(how)} onescape={() => quick.putAway()} />
    {/key}
  </main>
  <DropTarget />
{/if}
<Frame />

<style>
  main,
  .stage {
    display: flex;
    flex-direction: column;
    min-height: 0;
  }

  main {
    height: 100%;
  }

  header,
  label {
    display: flex;
    align-items: center;
    gap: 6px;
  }

  header {
    padding: 6px 8px 0 18px;
  }

  .carry {
    margin-inline-start: auto;
  }

  kbd {
    font-family: inherit;
  }

  .stage {
    flex: 1;
    align-items: center;
    justify-content: center;
    gap: 8px;
    padding: 6px 16px 12px;
  }

  .stage .button {
    max-width: 100%;
  }
</style>
