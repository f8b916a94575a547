<script lang="ts">
  import Ellipsis from '@lucide/svelte/icons/ellipsis';
  import PanelLeft from '@lucide/svelte/icons/panel-left';
  import SquarePen from '@lucide/svelte/icons/square-pen';
  import { actions } from '../actions';
  import type { Chat } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import { type Anchor, under } from '../components/Popup.svelte';
  import ChatMenu from '../sidebar/ChatMenu.svelte';
  import TitleField from '../sidebar/TitleField.svelte';
  import { chats } from '../state/chats.svelte';
  import { model } from '../state/model.svelte';
  import { session } from '../state/session.svelte';
  import ModelMenu from './ModelMenu.svelte';

  const { chat }: { chat: Chat } = $props();

  let menu = $state<Anchor>();
</script>

<header>
  <IconButton
    icon={PanelLeft}
    label={session.sidebar ? 'Hide sidebar' : 'Show sidebar'}
    onclick={actions.toggleSidebar}
  />
  {#if !session.sidebar}<IconButton icon={SquarePen} label="New chat" onclick={actions.newChat} />{/if}
  <div class="title">
    {#if chats.renaming?.chat === chat.id && chats.renaming.where === 'header'}
      <TitleField {chat} />
    {:else if model.current || chat.title}
      <h1 class="clipped" dir="auto" ondblclick={actions.renameChat}>{chat.title ?? 'New chat'}</h1>
    {/if}
  </div>
  {#if model.current}<ModelMenu current={model.current} />{/if}
  {#if chat.title !== null}
    <IconButton
      icon={Ellipsis}
      label="Chat options"
      aria-haspopup="menu"
      onclick={(event) => (menu = under(event, 'right'))}
    />
  {/if}
  {#if menu}<ChatMenu {chat} anchor={menu} where="header" onclose={() => (menu = undefined)} />{/if}
</header>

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
    min-width: 0;
    margin: 0 4px;
  }

  h1 {
    font-size: 14px;
    line-height: 2;
  }
</style>
