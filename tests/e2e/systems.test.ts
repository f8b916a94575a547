// What the window does on Wayland, and what the page does where it takes itself to be on Windows or a Mac.

import { spawn } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { TOY, ask, draft, machine, openWith } from './harness/chatting.ts';
import { Driver } from './harness/driver.ts';
import { BINARY, fixture, until } from './harness/index.ts';
import { killGroup } from './harness/processes.ts';

const bezel = await machine();
afterAll(() => bezel.dispose());

const imitate = (value: string) => void Object.defineProperty(navigator, 'platform', { value });

const pressCtrl = (key: string, code: string) =>
  void dispatchEvent(new KeyboardEvent('keydown', { key, code, ctrlKey: true }));

test('on a Mac, a dropped file that has no path is attached', async () => {
  await openWith(bezel, TOY);
  await bezel.run(imitate, 'MacIntel');
  const drag = (type: string, bytes: number[]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], 'Promised.png'));
    const event = new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true });
    document.querySelector('main')?.dispatchEvent(event);
    return event.defaultPrevented;
  };
  const bytes = [...readFileSync(fixture('media/red-top.png'))];
  expect(await bezel.run(drag, 'dragenter', bytes)).toBe(true);
  await bezel.see('.drop-target');
  await bezel.run(drag, 'dragleave', bytes);
  await bezel.gone('.drop-target');

  await bezel.run(drag, 'dragenter', bytes);
  expect(await bezel.run(drag, 'drop', bytes)).toBe(true);
  await bezel.see('.chip', 'Promised.png');
  await bezel.gone('.drop-target');
  expect(await ask(bezel, 'What do you see?')).toBe('I see a red shape at the top.');
});

test('on Windows, shortcuts work under a Russian layout, and quitting keeps the draft', async () => {
  await openWith(bezel, TOY);
  await bezel.run(imitate, 'Win32');
  await bezel.run(pressCtrl, 'и', 'KeyB');
  await bezel.gone('nav');
  await bezel.fill('#composer', 'Not sent yet');
  // The app may be gone before the driver has answered.
  await bezel.run(pressCtrl, 'й', 'KeyQ').catch(() => undefined);
  await bezel.ended();
  await bezel.start();
  await expect.poll(() => draft(bezel)).toBe('Not sent yet');
});

test('on Wayland, the size that is saved is the size that was opened', async () => {
  await bezel.kill();
  const saved = () => JSON.parse(readFileSync(join(bezel.data, 'settings.json'), 'utf8')).window;
  const before = { width: 900, height: 600, maximized: false };
  writeFileSync(join(bezel.data, 'settings.json'), JSON.stringify({ window: before }));
  const env = { ...bezel.env, GDK_BACKEND: 'wayland', XDG_RUNTIME_DIR: bezel.home, WAYLAND_DISPLAY: 'w' };
  const options = ['--backend=x11-backend.so', '--use-pixman', '--socket=w', '--width=1600', '--height=1000'];
  const weston = spawn('weston', options, { env, detached: true, stdio: 'ignore' });
  let driver: Driver | undefined;
  try {
    await until('Weston', () => existsSync(join(bezel.home, 'w')));
    driver = await Driver.launch(BINARY, [], env);
    const execute = (script: string) => driver?.request('/execute/sync', { script, args: [] });
    await until('the page', () => execute('return !!document.querySelector("main")'));
    await until('a frame', () =>
      execute('requestAnimationFrame(() => (window.isDrawn = true)); return window.isDrawn'),
    );
    // Not by the keyboard, as Weston does not always give a new window the focus.
    await execute('setTimeout(() => window.__TAURI_INTERNALS__.invoke("quit"), 500)');
    await bezel.ended();
    expect(saved()).toEqual(before);
  } finally {
    await driver?.kill();
    await killGroup(weston);
  }
});
