// Which shortcut a key press means, under any keyboard layout.

import type { Action, Menu } from './api';
import { isMac, isWindows } from './system';

type Keys = Pick<KeyboardEvent, 'key' | 'code' | 'ctrlKey' | 'metaKey' | 'shiftKey' | 'altKey'>;

const US_SYMBOLS: Record<string, string> = {
  BracketLeft: '[',
  BracketRight: ']',
  Comma: ',',
  Digit0: '0',
  Equal: '=',
  Minus: '-',
  Period: '.',
  Slash: '/',
};

/** The shortcuts that a press can stand for: first by what it types, then by its place on a US keyboard. */
function readings({ key, code, ctrlKey, metaKey, shiftKey, altKey }: Keys): string[] {
  const command = ctrlKey || (metaKey && isMac());
  const spell = (name: string, shift = shiftKey) =>
    [command && 'CmdOrCtrl', altKey && 'Alt', shift && 'Shift', name].filter(Boolean).join('+');

  // A Latin letter is itself wherever it lies, or Dvorak's Ctrl+X would be Ctrl+B.
  if (/^([a-z]|F\d+)$/i.test(key)) return [spell(key.toUpperCase())];
  const isSymbol = /^[!-~]$/.test(key);
  // A layout may need Shift to type a symbol, as German does for the slash.
  // Plus is the shifted = of a US keyboard, and a key of its own elsewhere.
  const typed = isSymbol ? [spell(key === '+' ? '=' : key, false)] : [];
  const place = US_SYMBOLS[code] ?? (isSymbol ? undefined : /^Key(.)$/.exec(code)?.[1]);
  return place ? [...typed, spell(place)] : typed;
}

export function isPressed(shortcut: string, keys: Keys): boolean {
  return readings(keys).includes(shortcut);
}

export function actionFor(menus: Menu[], keys: Keys): Action | undefined {
  const items = menus.flatMap(({ groups }) => groups.flat());
  return readings(keys).flatMap((shortcut) => items.filter((item) => item.shortcut === shortcut))[0]?.action;
}

/** A press as a shortcut for all programs, unless it would take a key that they need for typing. */
export function globalShortcutOf({
  key,
  code,
  ctrlKey,
  metaKey,
  shiftKey,
  altKey,
}: Keys): string | undefined {
  // Only X11 knows a key by its letter. The others go by its place.
  const letter = isMac() || isWindows() ? undefined : /^[a-z]$/i.exec(key)?.[0].toUpperCase();
  const name = letter ?? code.replace(/^(Key|Digit)/, '');
  if (!name || /^(Control|Shift|Alt|Meta|OS|Super)/.test(name)) return undefined;
  if (!ctrlKey && !metaKey && !altKey && !/^F\d+$/.test(name)) return undefined;
  return [ctrlKey && 'Ctrl', altKey && 'Alt', shiftKey && 'Shift', metaKey && 'Super', name]
    .filter(Boolean)
    .join('+');
}
