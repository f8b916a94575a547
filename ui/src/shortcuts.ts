// The menu bar's shortcuts, for Windows, where the webview keeps their keys from the menu.

import type { Action, Menu } from './api';

type Keys = Pick<KeyboardEvent, 'key' | 'ctrlKey' | 'shiftKey' | 'altKey'>;

export function actionFor(menus: Menu[], { key, ctrlKey, shiftKey, altKey }: Keys): Action | undefined {
  const pressed = [ctrlKey && 'CmdOrCtrl', altKey && 'Alt', shiftKey && 'Shift', key.toUpperCase()];
  const shortcut = pressed.filter(Boolean).join('+');
  return menus.flatMap(({ groups }) => groups.flat()).find((item) => item.shortcut === shortcut)?.action;
}
