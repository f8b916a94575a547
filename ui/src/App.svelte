<script lang="ts">
  import { onMount } from 'svelte';
  import { actions } from './actions';
  import { type Model, call, on, quit } from './api';
  import Header from './chat/Header.svelte';
  import Transcript from './chat/Transcript.svelte';
  import { toasts } from './components/toasts.svelte';
  import Composer from './composer/Composer.svelte';
  import DropTarget from './composer/DropTarget.svelte';
  import DatabaseError from './DatabaseError.svelte';
  import Frame from './Frame.svelte';
  import { library } from './models/library.svelte';
  import Manager from './models/Manager.svelte';
  import Welcome from './models/Welcome.svelte';
  import ProjectDialog from './settings/ProjectDialog.svelte';
  import Settings from './settings/Settings.svelte';
  import Shortcuts from './settings/Shortcuts.svelte';
  import { actionFor, isPressed } from './shortcuts';
  import Sidebar from './sidebar/Sidebar.svelte';
  import { chats } from './state/chats.svelte';
  import { model } from './state/model.svelte';
  import { projects } from './state/projects.svelte';
  import { session } from './state/session.svelte';
  import { view } from './state/view.svelte';
  import { isWindows } from './system';
  import { textSizeActions } from './textSize';
  import ChatTools from './tools/ChatTools.svelte';
  import Servers from './tools/Servers.svelte';

  const onclose = () => (session.dialog = undefined);

  function onuse(chosen: Model) {
    onclose();
    void model.use(chosen);
  }

  /** On Windows the webview keeps the menu bar's keys from the menu. */
  function onkeydown(event: KeyboardEvent) {
    if (!isWindows()) return;
    if (isPressed('CmdOrCtrl+Q', event)) void Promise.resolve(view.conversation?.save()).finally(quit);
    const action = actionFor(session.menus, event);
    if (!action) return;
    event.preventDefault();
    actions[action]();
  }

  /** The menu knows these keys only as a US keyboard has them. */
  function onTextSizeKey(event: KeyboardEvent) {
    const action = actionFor(session.menus, event);
    if (isWindows() || !action || !(action in textSizeActions)) return;
    event.preventDefault();
    actions[action]();
  }

  // The list is needed even where no sidebar reads it.
  onMount(() => void (session.sidebar || view.databaseError || chats.refresh()));
  onMount(() => on('menu', ({ action }) => actions[action]()));
  onMount(() => library.watch(onuse));

  onMount(async () => {
    for (const text of await call('set_up_quick_ask', { settings: null }))
      toasts.show({
        text,
        lasting: true,
        action: { label: 'Settings', run: () => (session.dialog = 'settings') },
      });
  });

  $effect(() => {
    if (model.ready && !view.databaseError) void call('resume_tables').catch(() => {});
  });
</script>

<svelte:window {onkeydown} />

<svelte:document onkeydown={onTextSizeKey} />

{#if view.databaseError}
  <DatabaseError error={view.databaseError} />
{:else if view.conversation}
  {const conversation = $derived(view.conversation)}
  <div class="window">
    {#if session.sidebar}<Sidebar />{/if}
    <main>
      <Header chat={conversation.chat} />
      {#if !model.current && conversation.page.total === 0}
        <div class="welcome"><Welcome {onuse} onmore={actions.models} /></div>
      {:else}
        {#key conversation}
          <Transcript {conversation} />
          <Composer {conversation} />
        {/key}
      {/if}
    </main>
  </div>
  <DropTarget />
{/if}

{#if session.dialog === 'settings'}
  <Settings {onclose} />
{:else if session.dialog === 'models'}
  <Manager current={model.current?.path ?? undefined} {onuse} {onclose} />
{:else if session.dialog === 'shortcuts'}
  <Shortcuts {onclose} />
{:else if session.dialog === 'tools'}
  <ChatTools {onclose} />
{:else if session.dialog === 'servers'}
  <Servers {onclose} />
{:else if projects.editing}
  <ProjectDialog {...projects.editing} />
{/if}
<Frame />

<style>
  .window {
    display: flex;
    height: 100%;
  }

  main {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
  }

  .welcome {
    display: grid;
    flex: 1;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
    min-height: 0;
  }
</style>
