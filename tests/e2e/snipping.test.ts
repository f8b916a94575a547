import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { HELLO, TOY, ask, draft, inSettings, machine, openWith } from './harness/chatting.ts';
import { BINARY, fixture, until } from './harness/index.ts';
import { killGroup } from './harness/processes.ts';

const SNIP = 'ctrl+alt+shift+space';
const PICTURE = fixture('media/red-top.png');

const bezel = await machine({}, {}, true);
const { display } = bezel;
const viewer = spawn('display', ['-title', 'Other', '-geometry', '300x300+1250+40', PICTURE], {
  env: display.env,
  detached: true,
});

beforeAll(async () => {
  await openWith(bezel, TOY);
  await bezel.resize(1100, 760);
  await bezel.type('My own draft');
});
afterAll(async () => {
  await killGroup(viewer);
  await bezel.dispose();
});

const stored = (data = bezel.data) =>
  existsSync(join(data, 'attachments'))
    ? readdirSync(join(data, 'attachments')).filter((name) => name !== 'incoming')
    : [];
const hidden = (title: string) => until(`"${title}" to go`, async () => !(await display.visible(title)));

async function snipTheOtherProgram(): Promise<void> {
  const { x, y, width, height } = await display.geometry(await display.focus('Other'));
  // The shortcut is taken a moment after the start.
  await until('the overlay', async () => {
    await bezel.press(SNIP, 'sleep', '0.3');
    return display.visible('Snip');
  });
  await display.dragBetween([x + width - 2, y + height - 2], [x + 2, y + 2]);
  await bezel.useWindow('Quick ask');
  await bezel.see('.chip', 'Snip.png');
}

test('a snip that is cancelled or put away leaves nothing on disk, and can be brought back', async () => {
  await snipTheOtherProgram();
  await bezel.audit('quick-snip');
  await bezel.type('Never mind');
  await bezel.press('Escape');
  await hidden('Quick ask');

  await bezel.press(SNIP);
  await bezel.useWindow('Snip');
  await bezel.audit('snip-overlay', false);
  await bezel.press('Escape');
  await hidden('Snip');
  expect([stored(), await display.visible('Quick ask')]).toEqual([[], '']);

  await display.withClipboard('UTF8_STRING', 'Hello!', async () => {
    expect(spawnSync(BINARY, ['--quick'], { env: bezel.env }).status).toBe(0);
    await bezel.useWindow('Quick ask');
    await bezel.see('button', 'Paste “Hello!”');
    await bezel.audit('quick-empty');
  });
  await bezel.click('Bring back the last one');
  await expect.poll(() => draft(bezel)).toBe('Never mind');
  await bezel.press('Escape');
  await hidden('Quick ask');
});

test('a region of another program is asked about, and the chat is carried to the main window', async () => {
  await snipTheOtherProgram();
  expect(await ask(bezel, 'What do you see?')).toBe('I see a red shape at the top.');
  await bezel.audit('quick-answer');
  await bezel.press('ctrl+e');
  await hidden('Quick ask');
  await bezel.useWindow('Bezel');
  await bezel.see('.answer', 'red shape');
  await bezel.see('#composer:focus');
  expect([await ask(bezel, 'Where is it?'), stored().length]).toEqual(['It is at the top.', 1]);
  await bezel.press('ctrl+n');
  await expect.poll(() => draft(bezel)).toBe('My own draft');
});

test('a temporary quick chat is not saved', async () => {
  await bezel.press('ctrl+alt+space');
  await bezel.useWindow('Quick ask');
  await bezel.click('Temporary chat');
  await bezel.fill('#composer', 'Private');
  await bezel.press('Escape');
  await hidden('Quick ask');
  await bezel.press('ctrl+alt+space');
  await bezel.useWindow('Quick ask');
  await bezel.click('Bring back the last one');
  await expect.poll(() => draft(bezel)).toBe('Private');
  await bezel.fill('#composer', '');
  expect(await ask(bezel, 'Hello!')).toBe(HELLO);
  await bezel.press('ctrl+e');
  await bezel.useWindow('Bezel');
  await bezel.see('.banner', 'Nothing of this temporary chat is saved');
});

test('shortcuts are chosen, a clash is told, and starting at login is opt-in', async () => {
  const entry = join(bezel.home, '.config/autostart/Bezel.desktop');
  expect(existsSync(entry)).toBe(false);
  await inSettings(bezel, async () => {
    await bezel.click('Ctrl+Alt+Space');
    await bezel.press('ctrl+alt+k');
    await bezel.click('Ctrl+Alt+Shift+Space');
    await bezel.press('ctrl+alt+shift+k');
    await bezel.see('button', 'Ctrl+Alt+Shift+K');
    for (const name of ['Start at login', 'Stay in the tray'])
      await bezel.run(
        (name) => document.querySelector<HTMLElement>(`input[aria-label='${name}']`)?.click(),
        name,
      );
    await bezel.see('.notice', 'This desktop shows no tray');
    await bezel.audit('quick-settings');
  });
  await until('the entry', () => readFileSync(entry, 'utf8').includes(`Exec="${BINARY}" --background`));
  await bezel.press('ctrl+alt+k');
  await bezel.useWindow('Quick ask');
  await bezel.press('Escape');

  // To this Bezel, the first is another program.
  const second = await machine({}, { DISPLAY: display.name });
  try {
    writeFileSync(
      join(second.data, 'settings.json'),
      JSON.stringify({ quick_ask: { askShortcut: 'Ctrl+Alt+K' } }),
    );
    await second.launch();
    await second.see('.toast', 'Quick ask cannot have Ctrl+Alt+K: another program has it');
  } finally {
    await second.dispose();
  }
});

test('the chosen shortcut is heard with Num Lock on and a second layout active', async () => {
  await hidden('Quick ask');
  const layouts = ['us,ru', '-option', 'grp:caps_toggle'];
  expect(spawnSync('setxkbmap', layouts, { env: display.env }).status).toBe(0);
  // By their codes: xdotool would switch to the layout that has a key.
  const [capsLock, numLock, ctrlAltK] = ['66', '77', '37+64+45'];
  await bezel.press(numLock, capsLock, ctrlAltK);
  await expect.poll(() => display.visible('Quick ask')).not.toBe('');
});

test('on Wayland the portals take the snip and hear the shortcut', async () => {
  await bezel.kill();
  const bus = spawn('dbus-daemon', ['--session', '--print-address', '--nofork'], { detached: true });
  const [address] = await once(bus.stdout, 'data');
  // The windows stay on X11, as under XWayland, where the test's keys reach them.
  const env = { DBUS_SESSION_BUS_ADDRESS: String(address).trim(), WAYLAND_DISPLAY: 'none' };
  const wayland = await machine({}, env, true);
  const screenshot = join(wayland.home, 'Screenshot 1.png');
  const mock = [join(import.meta.dirname, 'harness/portals.py'), PICTURE, screenshot];
  const portals = spawn('/usr/bin/python3', mock, {
    env: wayland.env,
    detached: true,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  let said = '';
  portals.stdout.on('data', (data) => (said += data));
  const hear = (words: string) => until(words, () => said.includes(words));
  try {
    await hear('ready');
    await openWith(wayland, TOY);
    await inSettings(wayland, async () => {
      await wayland.click('Choose keys…', "[aria-label='Snip and ask']");
      await wayland.press('ctrl+alt+s');
      await hear('bound;Snip and ask=CTRL+ALT+s\nanswered BindShortcuts');
    });
    portals.stdin.write('cancelled\n');
    await hear('answered Screenshot 1');
    portals.stdin.write('forbidden\n');
    await wayland.useWindow('Quick ask');
    await wayland.see('.toast', 'open Apps, then Bezel');
    portals.stdin.write('taken\n');
    await wayland.see('.chip', 'Snip.png');
    expect([await ask(wayland, 'What colour is it?'), existsSync(screenshot)]).toEqual(['It is red.', false]);
  } finally {
    await wayland.dispose();
    await Promise.all([portals, bus].map((it) => killGroup(it)));
  }
});
