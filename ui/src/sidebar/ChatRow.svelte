<script lang="ts">
  import Ellipsis from '@lucide/svelte/icons/ellipsis';
  import type { Chat } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import { type Anchor, under } from '../components/Popup.svelte';
  import Spinner from '../components/Spinner.svelte';
  import { isAnswering } from '../state/answers.svelte';
  import { chats } from '../state/chats.svelte';
  import { view } from '../state/view.svelte';
  import ChatMenu from './ChatMenu.svelte';
  import TitleField from './TitleField.svelte';

  const { chat, tabStop }: { chat: Chat; tabStop: boolean } = $props();

  let menu = $state<Anchor>();
  const open = $derived(view.conversation?.chat.id === chat.id);
  const tabindex = $derived(tabStop ? 0 : -1);

  function oncontextmenu(event: MouseEvent) {
    event.preventDefault();
    menu = { x: event.clientX, y: event.clientY, corner: 'left' };
  }
</script>

<li class={{ open, held: menu }}>
  {#if chats.renaming?.chat === chat.id && chats.renaming.where === 'sidebar'}
    <TitleField {chat} />
  {:else}
    <button
      class="entry clipped"
      dir="auto"
      title={chat.title}
      aria-current={open}
      {tabindex}
      onclick={() => open || view.open({ chat: chat.id })}
      ondblclick={() => (chats.renaming = { chat: chat.id, where: 'sidebar' })}
      onkeydown={({ key }) => key === 'Delete' && chats.delete(chat)}
      {oncontextmenu}
      {@attach (row) => void (open && row.scrollIntoView({ block: 'nearest' }))}
    >
      {chat.title}
    </button>
    {#if !open && isAnswering(chat.id)}<span class="busy"><Spinner /></span>{/if}
    <span class="more">
      <IconButton
        icon={Ellipsis}
        label="Options for {chat.title}"
        aria-haspopup="menu"
        small
        {tabindex}
        onclick={(event) => (menu = under(event, 'left'))}
      />
    </span>
  {/if}
  {#if menu}<ChatMenu {chat} anchor={menu} where="sidebar" onclose={() => (menu = undefined)} />{/if}
</li>

<style>
  li {
    display: flex;
    align-items: center;
    height: 32px;
    margin-bottom: 1px;
    border-radius: var(--radius);
  }

  li:hover,
  .held {
    background: var(--hover);
  }

  li.open {
    background: var(--selected);
  }

  .entry {
    flex: 1;
    height: 100%;
    padding: 0 10px;
    border-radius: inherit;
    outline-offset: -2px;
    text-align: start;
  }

  .busy {
    display: flex;
    margin-inline-end: 9px;
  }

  .more {
    display: none;
    margin-inline-end: 3px;
  }

  :is(li:hover, li:focus-within, .held) .more {
    display: flex;
  }
</style>
