// Servers and their calls, as the user reads and types them.

import type { ServerInfo, Transport } from '../api';
import { count } from '../words';

/** As in `core/src/tool_servers`. */
export const CALCULATOR = 'Calculator';

/** Spells out the characters that take no room or reorder the text, so that what is shown is what is run. */
export function unmasked(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

/** The command line or the address. */
export function placeOf(transport: Transport): string {
  if (transport.type === 'http') return unmasked(transport.url);
  const words = [transport.command, ...transport.args];
  return unmasked(words.map((word) => (/^[^\s"]+$/.test(word) ? word : JSON.stringify(word))).join(' '));
}

/** What the user agrees to by adding it. */
export function consequenceOf(transport: Transport): string {
  if (transport.type === 'stdio') {
    return 'This runs a program on your computer. It can read and change your files and use the network, as you can. Add it only if you trust it.';
  }
  const host = URL.canParse(transport.url) ? new URL(transport.url).hostname : 'that address';
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(host)
    ? 'Calls that you allow go to another program on this computer, which may pass them on. They can hold anything from a chat.'
    : `Data will leave your computer. Calls that you allow go to ${host}, and can hold anything from a chat.`;
}

export function stateOf({ state, tools }: ServerInfo): string {
  if (state.kind === 'starting') return 'Starting…';
  if (state.kind === 'failed') return 'Did not start';
  const name = state.kind === 'running' ? 'Running' : 'Starts when it is needed';
  return state.kind === 'running' || tools.length > 0 ? `${name} · ${count(tools.length, 'tool')}` : name;
}

export function lines(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
}

/** Reads lines of `NAME=value`, or of `Name: value`. */
export function pairs(text: string, separator: '=' | ':'): Record<string, string> {
  const pair = (line: string, index: number) => {
    const at = line.indexOf(separator);
    if (at < 1)
      throw new Error(`Line ${index + 1} of the secrets needs a name, then “${separator}” and a value.`);
    return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
  };
  return Object.fromEntries(lines(text).map(pair));
}
