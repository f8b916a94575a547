// The visible chat, and the events that concern it.

import { CommandError, type Place, call, on } from '../api';
import { report, toasts } from '../components/toasts.svelte';
import { Conversation, type Found } from './conversation.svelte';
import type { Draft } from './draft.svelte';
import { inTurn } from './inTurn';
import { model } from './model.svelte';

class View {
  conversation = $state.raw<Conversation>();
  /** Why no chat can be opened. */
  databaseError = $state.raw<CommandError>();

  #inTurn = inTurn();
  /** The drafts of chats that were left while their message waited for the model. */
  #waiting = new Map<number, Draft>();

  open(place: Place, found?: Found): Promise<void> {
    return this.#inTurn(async () => {
      // A failure must not lock the user into one chat.
      await this.conversation?.draft.save().catch(report);
      const left = this.conversation?.draft;
      this.conversation = new Conversation(await call('open_chat', { place }), found);
      if (left?.queued && left.arriving.length === 0) void this.#sendWhenLoaded(left);
      const { draft } = this.conversation;
      const queued = this.#waiting.get(draft.chat)?.queued;
      if (this.#waiting.delete(draft.chat) && queued) void draft.queue(queued);
    });
  }

  async #sendWhenLoaded(draft: Draft): Promise<void> {
    this.#waiting.set(draft.chat, draft);
    await model.ensureLoaded();
    if (this.#waiting.get(draft.chat) !== draft) return;
    this.#waiting.delete(draft.chat);
    if (!model.ready || !draft.queued) return;
    await draft.send(draft.queued);
    await draft.save();
    if (draft.unsent) report(draft.unsent);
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

on('answersBegan', ({ chat }) => view.with(chat, (it) => it.loadEnd()));
on('answerEnded', ({ message }) => view.with(message.chat, (it) => it.complete(message)));
on('attaching', ({ chat, ticket, name }) => view.with(chat, (it) => it.draft.expect(ticket, name)));
on('attached', ({ chat, ticket, refusal }) => {
  // The first screen has no composer to show either outcome in.
  const isWelcome = !model.current && view.conversation?.page.total === 0;
  const hasComposer = !isWelcome && view.conversation?.chat.id === chat;
  if (refusal && refusal.code !== 'cancelled' && !hasComposer) report(refusal);
  if (!refusal && isWelcome && toasts.shown.length === 0)
    toasts.show({ text: 'Attached. Choose a model to ask about it.' });
  view.with(chat, (it) => it.draft.arrive(ticket, refusal ?? undefined));
});
