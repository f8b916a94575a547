// What a user does with MCP servers and their tools.

import type { Bezel } from './index.ts';
import { fixture } from './index.ts';

export const TOOL_TOY = fixture('checkpoints/toy-tools');

/** Opens the list of servers, by way of the visible chat's tools. */
export async function openServers(bezel: Bezel): Promise<void> {
  await openChatTools(bezel);
  await bezel.click('Manage servers…');
  await bezel.see('dialog', 'Add a server…');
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
