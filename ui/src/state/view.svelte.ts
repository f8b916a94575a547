// The visible chat, and the events that concern it.

import { CommandError, type Place, call, on } from '../api';
import { report, toasts } from '../components/toasts.svelte';
import { Conversation, type Found } from './conversation.svelte';
import { inTurn } from './inTurn';
import { model } from './model.svelte';

class View {
  conversation = $state.raw<Conversation>();
  /** Why no chat can be opened. */
  databaseError = $state.raw<CommandError>();

  #inTurn = inTurn();

  open(place: Place, found?: Found): Promise<void> {
    return this.#inTurn(async () => {
      // A failure must not lock the user into one chat.
      await this.conversation?.save().catch(report);
      const left = this.conversation;
      const opened = await call('open_chat', { place });
      const unsent = await call('unsent', { chat: opened.chat.id });
      this.conversation = new Conversation(opened, unsent, found);
      // Typing may have gone on meanwhile.
      await left?.unsent.save().catch(report);
      await this.conversation.keepPlace().catch(report);
    });
  }

  /** Offers the way back if anything had been changed, also from another chat. */
  async discardEdit(message: number): Promise<void> {
    if (!this.conversation) return;
    const { unsent, chat } = this.conversation;
    await unsent.changeEditor(message, 'close');
    if (unsent.edits.every((edit) => edit.message !== message)) return;
    await unsent.changeEditor(message, 'discard');
    const undo = async () => {
      if (this.conversation?.chat.id !== chat.id) await this.open({ chat: chat.id });
      await this.conversation?.unsent.changeEditor(message, 'restore');
    };
    toasts.show({ text: 'Discarded the edit.', action: { label: 'Undo', run: undo } });
  }

  /** Opens the first chat, which also opens the database. */
  async retry(place: Place = 'latest'): Promise<void> {
    try {
      await this.open(place);
      this.databaseError = undefined;
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      this.databaseError = error;
    }
  }

  /** Acts on a chat if it is the visible one, or is about to be. */
  with(chat: number, act: (conversation: Conversation) => unknown): void {
    const actOn = (conversation?: Conversation) => void (conversation?.chat.id === chat && act(conversation));
    const before = this.conversation;
    actOn(before);
    void this.#inTurn(async () => this.conversation !== before && actOn(this.conversation));
  }
}

export const view = new View();

on('answersBegan', ({ chat }) => view.with(chat, (it) => it.begin()));
on('answerEnded', ({ message }) => view.with(message.chat, (it) => it.complete(message)));
on('queueChanged', ({ chat }) => view.with(chat, (it) => it.unsent.refresh()));
on('attaching', ({ chat }) =>
  view.with(chat, ({ draft, unsent }) => {
    if (draft.arriving.length === 0) draft.refusals = [];
    return unsent.refresh();
  }),
);
/** The first screen has no composer to show what becomes of a drop. */
const isWelcome = () => !model.current && view.conversation?.page.total === 0;

on('foldersDropped', () => isWelcome() && toasts.show({ text: 'Choose a model to ask about the folder.' }));
on('manyFiles', () => isWelcome() && toasts.show({ text: 'Choose a model to ask about the files.' }));
on('attached', ({ chat, refusal }) => {
  const hasComposer = !isWelcome() && view.conversation?.chat.id === chat;
  if (refusal && refusal.code !== 'cancelled' && !hasComposer) report(refusal);
  if (!refusal && isWelcome() && toasts.shown.length === 0)
    toasts.show({ text: 'Attached. Choose a model to ask about it.' });
  view.with(chat, ({ draft, unsent }) => {
    if (refusal && refusal.code !== 'cancelled') draft.refuse(refusal);
    return unsent.refresh();
  });
});
