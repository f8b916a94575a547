import { expect, test } from 'vitest';
import type { Menu } from './api';
import { actionFor, isPressed } from './shortcuts';

const groups: Menu['groups'] = [
  [
    { label: 'Copy', shortcut: 'CmdOrCtrl+Shift+C', action: 'copyAnswer' },
    { label: 'New', shortcut: 'CmdOrCtrl+N', action: 'newChat' },
    { label: 'Rename', shortcut: 'F2', action: 'renameChat' },
    { label: 'Previous', shortcut: 'CmdOrCtrl+[', action: 'previousChat' },
    { label: 'Settings', shortcut: 'CmdOrCtrl+,', action: 'settings' },
    { label: 'Stop', shortcut: 'CmdOrCtrl+.', action: 'stop' },
    { label: 'Shortcuts', shortcut: 'CmdOrCtrl+/', action: 'shortcuts' },
    { label: 'Larger', shortcut: 'CmdOrCtrl+=', action: 'largerText' },
    { label: 'Smaller', shortcut: 'CmdOrCtrl+-', action: 'smallerText' },
    { label: 'Usual', shortcut: 'CmdOrCtrl+0', action: 'usualText' },
  ],
];

const press = (key: string, code: string, held: string) => ({
  key,
  code,
  ctrlKey: held.includes('ctrl'),
  metaKey: false,
  shiftKey: held.includes('shift'),
  altKey: held.includes('alt'),
});

test.each([
  ['US', 'C', 'KeyC', 'ctrl shift', 'copyAnswer'],
  ['US', 'n', 'KeyN', 'ctrl', 'newChat'],
  ['US', 'F2', 'F2', '', 'renameChat'],
  ['US', 'c', 'KeyC', 'ctrl', undefined],
  ['US', 'n', 'KeyN', '', undefined],
  ['US', '?', 'Slash', 'ctrl shift', undefined],
  ['Russian', 'т', 'KeyN', 'ctrl', 'newChat'],
  ['Russian', 'С', 'KeyC', 'ctrl shift', 'copyAnswer'],
  ['Russian', 'б', 'Comma', 'ctrl', 'settings'],
  ['Russian', '/', 'Backslash', 'ctrl shift', 'shortcuts'],
  ['Russian', 'т', 'KeyN', '', undefined],
  ['Greek', 'ν', 'KeyN', 'ctrl', 'newChat'],
  ['German', '/', 'Digit7', 'ctrl shift', 'shortcuts'],
  ['German', 'ü', 'BracketLeft', 'ctrl', 'previousChat'],
  // AltGr is Ctrl and Alt, and types.
  ['German', '[', 'Digit8', 'ctrl alt', undefined],
  ['Polish', 'ń', 'KeyN', 'ctrl alt', undefined],
  ['French', ',', 'KeyM', 'ctrl', 'settings'],
  ['French', '.', 'Comma', 'ctrl shift', 'stop'],
  ['French', 'Dead', 'BracketLeft', 'ctrl', 'previousChat'],
  ['Dvorak', 'n', 'KeyL', 'ctrl', 'newChat'],
  ['Dvorak', 'b', 'KeyN', 'ctrl', undefined],
  ['Dvorak', 'v', 'Period', 'ctrl', undefined],
  ['US', '+', 'Equal', 'ctrl shift', 'largerText'],
  ['US', '+', 'NumpadAdd', 'ctrl', 'largerText'],
  ['US', '-', 'NumpadSubtract', 'ctrl', 'smallerText'],
  ['US', 'Insert', 'Numpad0', 'ctrl', undefined],
  ['German', '+', 'BracketRight', 'ctrl', 'largerText'],
  ['German', '-', 'Slash', 'ctrl', 'smallerText'],
  ['Swedish', '+', 'Minus', 'ctrl', 'largerText'],
  ['Turkish', '-', 'Equal', 'ctrl', 'smallerText'],
  ['French', '-', 'Digit6', 'ctrl', 'smallerText'],
  ['French', 'à', 'Digit0', 'ctrl', 'usualText'],
  ['Persian', '۰', 'Digit0', 'ctrl', 'usualText'],
  ['Dvorak', '[', 'Minus', 'ctrl', 'previousChat'],
])('%s: %s on %s with "%s" is %s', (_layout, key, code, held, action) => {
  expect(actionFor([{ title: 'Chat', groups }], press(key, code, held))).toBe(action);
});

test('Quit is found under a Russian layout, and not on the key that has its place in French or Dvorak', () => {
  const quits = (key: string) => isPressed('CmdOrCtrl+Q', press(key, 'KeyQ', 'ctrl'));
  expect(['q', 'й', 'a', "'"].map(quits)).toEqual([true, true, false, false]);
});
