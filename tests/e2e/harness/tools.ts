// What a user does with MCP servers and their tools.

import { answers } from './chatting.ts';
import { type Bezel, fixture } from './index.ts';

export const TOOL_TOY = fixture('checkpoints/toy-tools');

/** Opens the list of servers, by way of the visible chat's tools. */
export async function openServers(bezel: Bezel): Promise<void> {
  await openChatTools(bezel);
  await bezel.click('Manage servers…');
  await bezel.see('dialog h2', 'MCP servers');
}

export async function closeDialog(bezel: Bezel): Promise<void> {
  await bezel.click('Close', 'dialog');
  await bezel.gone('dialog');
  await bezel.run(() => document.querySelector<HTMLElement>('#composer')?.focus());
}

export async function openChatTools(bezel: Bezel): Promise<void> {
  const label = await bezel.run(
    () => document.querySelector('button.preset')?.getAttribute('aria-label') ?? '',
  );
  await bezel.click(label);
  await bezel.click('Tools…');
  await bezel.see('dialog', 'Calculator');
}

/** Turns a server's tools, or the calculator, on for the visible chat. */
export async function useTools(bezel: Bezel, name: string): Promise<void> {
  await openChatTools(bezel);
  await bezel.run((it) => document.querySelector<HTMLElement>(`[aria-label='Use ${it}']`)?.click(), name);
  await closeDialog(bezel);
  await bezel.see(`.composer button[title*='${name}']`, 'Tools');
}

/** Replies to the prompt of a chat's only answer, and returns that answer's text once it has ended. */
export async function answerAfterReply(bezel: Bezel, button: string): Promise<string | undefined> {
  await bezel.click(button, '.prompt');
  await bezel.see('.answer .tools');
  return (await answers(bezel)).at(-1);
}
