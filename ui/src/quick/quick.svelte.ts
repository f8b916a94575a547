// The quick-ask window's chat. It is in memory until its first message is sent.

import { type Copied, call, on, putAway } from '../api';
import type { Conversation } from '../state/conversation.svelte';
import type { Sending } from '../state/draft.svelte';
import { inTurn } from '../state/inTurn';
import { view } from '../state/view.svelte';

const isBlank = ({ page, unsent }: Conversation) => page.total === 0 && unsent.queue.length === 0;

class Quick {
  isShown = false;
  /** Whether the chat is to stay in memory. */
  isTemporary = $state(false);
  copied = $state.raw<Copied | null>(null);
  /** The chat that was put away last. One that was only a draft is hidden, so no other window takes it up. */
  last = $state.raw<{ chat: number; isDraft: boolean; isTemporary: boolean }>();

  #inTurn = inTurn();

  send(how: Sending): Promise<void> {
    return this.#inTurn(async () => {
      const conversation = view.conversation;
      if (!conversation || conversation.draft.empty) return;
      const { chat, draft } = conversation;
      if (this.isTemporary || !chat.temporary || !isBlank(conversation)) return conversation.send(how);
      let saved: number | undefined;
      await draft.send(how, async (message) => (saved = await call('submit_saved', message)));
      if (saved === undefined) return;
      await view.open({ chat: saved });
      // The next message may have been begun already.
      view.conversation?.draft.type(draft.text + view.conversation.draft.text);
      draft.type('');
    });
  }

  putAway(): Promise<void> {
    return this.#inTurn(async () => {
      const { isTemporary } = this;
      const left = await this.#leave(false);
      if (!left) return;
      await this.#forgetLast();
      const isDraft = left.chat.temporary && isBlank(left);
      if (isDraft) await call('delete_chat', { chat: left.chat.id });
      this.last = { chat: left.chat.id, isDraft, isTemporary };
    });
  }

  carryToMain(): Promise<void> {
    return this.#inTurn(async () => {
      const conversation = view.conversation;
      if (conversation && !(isBlank(conversation) && conversation.draft.empty)) {
        await conversation.save();
        await call('hand_over', { chat: conversation.chat.id, saves: !this.isTemporary });
      }
      await this.#leave(true);
    });
  }

  bringBack(): Promise<void> {
    return this.#inTurn(async () => {
      const last = this.last;
      this.last = undefined;
      if (!last) return;
      this.isTemporary = last.isTemporary;
      if (last.isDraft) await call('restore_chat', { chat: last.chat });
      await view.open({ chat: last.chat });
    });
  }

  /** The next chat is opened now, so that the window takes keys as soon as it shows. Gives the one that was left. */
  async #leave(forMain: boolean): Promise<Conversation | undefined> {
    const conversation = view.conversation;
    await conversation?.save();
    await putAway(forMain);
    [this.isShown, this.isTemporary, this.copied] = [false, false, null];
    if (conversation?.chat.temporary && isBlank(conversation) && conversation.draft.empty) return undefined;
    await view.open({ chat: await call('new_quick_chat') });
    return conversation;
  }

  async #forgetLast(): Promise<void> {
    if (this.last?.isDraft) await call('purge_chat', { chat: this.last.chat });
  }
}

export const quick = new Quick();

on('quickAsk', async ({ isEmpty }) => {
  quick.isShown = true;
  quick.copied = isEmpty ? await call('copied') : null;
});
