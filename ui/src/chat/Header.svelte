<script lang="ts">
  import Ellipsis from '@lucide/svelte/icons/ellipsis';
  import PanelLeft from '@lucide/svelte/icons/panel-left';
  import SquarePen from '@lucide/svelte/icons/square-pen';
  import { untrack } from 'svelte';
  import { actions } from '../actions';
  import type { Chat } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import { type Anchor, under } from '../components/Popup.svelte';
  import ChatMenu from '../sidebar/ChatMenu.svelte';
  import TitleField from '../sidebar/TitleField.svelte';
  import { chats } from '../state/chats.svelte';
  import { model } from '../state/model.svelte';
  import { presets } from '../state/presets.svelte';
  import { projects } from '../state/projects.svelte';
  import { session } from '../state/session.svelte';
  import Banners from './Banners.svelte';
  import ModelMenu from './ModelMenu.svelte';
  import PresetMenu from './PresetMenu.svelte';

  const { chat }: { chat: Chat } = $props();

  let menu = $state<Anchor>();

  const id = $derived(chat.id);
  const project = $derived(presets.setup?.project);
  const projectId = $derived(project?.id);

  // Choosing a model can change the chat's preset.
  const modelName = $derived(model.current?.name);
  $effect(() => {
    void [id, modelName];
    untrack(() => void presets.refresh());
  });

  $effect(() => {
    const unfolded = projectId;
    if (unfolded) untrack(() => void chats.unfold(unfolded));
  });
</script>

<header>
  <IconButton
    icon={PanelLeft}
    label={session.sidebar ? 'Hide sidebar' : 'Show sidebar'}
    onclick={actions.toggleSidebar}
  />
  {#if !session.sidebar}<IconButton icon={SquarePen} label="New chat" onclick={actions.newChat} />{/if}
  <div class="title">
    {#if project}
      <button
        class="project clipped soft"
        dir="auto"
        title="Name, files and preset"
        onclick={() => (projects.editing = { project })}
      >
        {project.name}
      </button>
      <span class="soft" aria-hidden="true">/</span>
    {/if}
    {#if chats.renaming?.chat === chat.id && chats.renaming.where === 'header'}
      <TitleField {chat} />
    {:else if model.current || chat.title}
      <h1 class="clipped" dir="auto" ondblclick={actions.renameChat}>
        {chat.title ?? (chat.temporary ? 'Temporary chat' : 'New chat')}
      </h1>
    {/if}
  </div>
  {#if model.current}<PresetMenu chat={chat.id} /><ModelMenu current={model.current} />{/if}
  {#if model.current || chat.title !== null}
    <IconButton
      icon={Ellipsis}
      label="Chat options"
      aria-haspopup="menu"
      onclick={(event) => (menu = under(event, 'right'))}
    />
  {/if}
  {#if menu}<ChatMenu {chat} anchor={menu} where="header" onclose={() => (menu = undefined)} />{/if}
</header>
<Banners {chat} />

<style>
  header {
    display: flex;
    flex: none;
    align-items: center;
    gap: 4px;
    height: 50px;
    padding: 0 10px;
    border-bottom: 1px solid var(--line);
  }

  .title {
    display: flex;
    flex: 1;
    align-items: center;
    gap: 6px;
    min-width: 0;
    margin: 0 4px;
  }

  .project {
    flex: none;
    max-width: 40%;
    font-size: 14px;
    line-height: 2;
  }

  .project:hover {
    color: var(--text);
  }

  h1 {
    font-size: 14px;
    line-height: 2;
  }
</style>
