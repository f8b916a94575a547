import { expect, test } from 'vitest';
import type { Menu } from './api';
import { actionFor } from './shortcuts';

test('keys find their menu item only with the same modifiers', () => {
  const groups: Menu['groups'] = [
    [
      { label: 'Copy', shortcut: 'CmdOrCtrl+Shift+C', action: 'copyAnswer' },
      { label: 'New', shortcut: 'CmdOrCtrl+N', action: 'newChat' },
      { label: 'Rename', shortcut: 'F2', action: 'renameChat' },
    ],
  ];
  const press = (key: string, held = '') =>
    actionFor([{ title: 'Chat', groups }], {
      key,
      ctrlKey: held.includes('ctrl'),
      shiftKey: held.includes('shift'),
      altKey: held.includes('alt'),
    });
  expect([press('C', 'ctrl shift'), press('n', 'ctrl'), press('F2')]).toEqual([
    'copyAnswer',
    'newChat',
    'renameChat',
  ]);
  // AltGr is Ctrl and Alt, and types letters.
  expect([press('c', 'ctrl'), press('n'), press('n', 'ctrl alt')]).toEqual([undefined, undefined, undefined]);
});
