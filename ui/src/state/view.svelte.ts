// Which chat is on show, and the events that concern it.

import { CommandError, type Place, call, on } from '../api';
import { report } from '../components/toasts.svelte';
import { Conversation, type Found } from './conversation.svelte';
import { inTurn } from './inTurn';

class View {
  conversation = $state.raw<Conversation>();
  /** Why no chat can be opened. */
  trouble = $state.raw<CommandError>();

  #inTurn = inTurn();

  open(place: Place, found?: Found): Promise<void> {
    return this.#inTurn(async () => {
      // A full disk must not lock the user into one chat.
      await this.conversation?.draft.save().catch(report);
      this.conversation = new Conversation(await call('open_chat', { place }), found);
    });
  }

  /** Opens the first chat, which also opens the database. */
  async retry(place: Place = 'latest'): Promise<void> {
    try {
      await this.open(place);
      this.trouble = undefined;
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      this.trouble = error;
    }
  }

  /** Acts on a chat if it is the one on show, or is about to be. */
  with(chat: number, act: (conversation: Conversation) => unknown): void {
    const actOn = (conversation?: Conversation) => void (conversation?.chat.id === chat && act(conversation));
    const before = this.conversation;
    actOn(before);
    void this.#inTurn(async () => this.conversation !== before && actOn(this.conversation));
  }
}

export const view = new View();

on('answersBegan', ({ chat }) => view.with(chat, (it) => it.loadEnd()));
on('answerEnded', ({ message }) => view.with(message.chat, (it) => it.complete(message)));
on('attaching', ({ chat, ticket, name }) => view.with(chat, (it) => it.draft.expect(ticket, name)));
on('attached', ({ chat, ticket, refusal }) => {
  if (refusal && view.conversation?.chat.id !== chat) report(refusal.message);
  view.with(chat, (it) => it.draft.arrive(ticket, refusal?.message));
});
