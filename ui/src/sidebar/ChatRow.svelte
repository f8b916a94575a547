<script lang="ts">
  import Ellipsis from '@lucide/svelte/icons/ellipsis';
  import Hand from '@lucide/svelte/icons/hand';
  import type { Chat } from '../api';
  import IconButton from '../components/IconButton.svelte';
  import { type Anchor, under } from '../components/Popup.svelte';
  import Spinner from '../components/Spinner.svelte';
  import { isPressed } from '../shortcuts';
  import { isAnswering } from '../state/answers.svelte';
  import { chats } from '../state/chats.svelte';
  import { tools } from '../state/tools.svelte';
  import { view } from '../state/view.svelte';
  import ChatMenu from './ChatMenu.svelte';
  import { selection } from './selection.svelte';
  import TitleField from './TitleField.svelte';

  const { chat, tabStop }: { chat: Chat; tabStop: boolean } = $props();

  let menu = $state<Anchor>();
  const open = $derived(view.conversation?.chat.id === chat.id);
  const selected = $derived(selection.has(chat));
  const tabindex = $derived(tabStop ? 0 : -1);

  function onclick({ ctrlKey, metaKey, shiftKey }: MouseEvent) {
    if (shiftKey) return selection.extend(view.conversation?.chat.id, chat.id);
    if (ctrlKey || metaKey) return selection.toggle(chat);
    selection.clear();
    if (!open) void view.open({ chat: chat.id });
  }

  function onkeydown(event: KeyboardEvent) {
    // An arrow key, Home or End has moved the focus by now.
    const reached = Number((document.activeElement as HTMLElement).dataset.chat);
    if (event.key === 'Delete') void selection.delete(selection.around(chat));
    else if (event.key === ' ' && !chat.temporary) selection.toggle(chat);
    else if (isPressed('CmdOrCtrl+A', event)) selection.selectAll();
    else if (event.key === 'Escape' && selection.chats.length > 0) selection.clear();
    else if (event.shiftKey && reached && reached !== chat.id) selection.extend(chat.id, reached);
    else return;
    event.preventDefault();
  }

  function oncontextmenu(event: MouseEvent) {
    event.preventDefault();
    menu = { x: event.clientX, y: event.clientY, corner: 'left' };
  }
</script>

<li class={{ open, selected, held: menu }}>
  {#if chats.renaming?.chat === chat.id && chats.renaming.where === 'sidebar'}
    <TitleField {chat} />
  {:else}
    <button
      class="entry clipped"
      dir="auto"
      title={chat.title}
      aria-current={open}
      aria-pressed={selection.chats.length > 0 ? selected : undefined}
      data-chat={chat.id}
      {tabindex}
      {onclick}
      ondblclick={() => (chats.renaming = { chat: chat.id, where: 'sidebar' })}
      {onkeydown}
      onkeyup={(event) => event.key === ' ' && !chat.temporary && event.preventDefault()}
      {oncontextmenu}
      {@attach (row) => void (open && row.scrollIntoView({ block: 'nearest' }))}
    >
      {chat.title}
    </button>
    {#if !open && tools.promptIn(chat.id)}
      <span class="busy" role="img" aria-label="Waiting for you" title="Waiting for you">
        <Hand size={14} color="var(--accent)" aria-hidden="true" />
      </span>
    {:else if !open && isAnswering(chat.id)}<span class="busy"><Spinner /></span>{/if}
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

  li.selected {
    background: var(--accent-soft);
    color: var(--accent);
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
