// An answer's parts, as `core/src/chats/parts.rs` has them.

import type { Part } from '../api';

/** Text or thought joins a last part of its own kind. Other parts stay the same objects, and are not redrawn. */
export function appendParts(parts: Part[], more: Part[]): Part[] {
  const all = [...parts];
  for (const part of more) {
    const last = all.at(-1);
    if ((part.type === 'text' || part.type === 'thought') && last?.type === part.type) {
      all[all.length - 1] = { type: part.type, text: last.text + part.text };
    } else {
      all.push(part);
    }
  }
  return all;
}

/** All the text or all the thought. */
export function joinParts(parts: Part[], type: 'text' | 'thought'): string {
  return parts.map((part) => (part.type === type ? part.text : '')).join('');
}

/** Whether a part is only white space, and so has nothing to show. */
export function isBlank(part: Part): boolean {
  return (part.type === 'text' || part.type === 'thought') && !part.text.trim();
}

/** The name of the tool that a result came from. */
export function toolOf(parts: Part[], call: string): string {
  const made = parts.find((part) => part.type === 'toolCall' && part.id === call);
  return made?.type === 'toolCall' ? made.name : 'a tool';
}
