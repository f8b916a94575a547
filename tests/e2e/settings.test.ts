import { cpSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { HELLO, TOY, ask, babbler, draft, inSettings, machine, openWith } from './harness/chatting.ts';
import { fixture, until } from './harness/index.ts';

const bezel = await machine({ answerLimit: 30 });
const saved = () => JSON.parse(readFileSync(join(bezel.data, 'settings.json'), 'utf8'));
const other = babbler(bezel);

beforeAll(async () => {
  mkdirSync(join(bezel.home, '.config/gtk-3.0'), { recursive: true });
  writeFileSync(
    join(bezel.home, '.config/gtk-3.0/settings.ini'),
    '[Settings]\ngtk-enable-animations=false\n',
  );
  await openWith(bezel, TOY);
});
afterAll(() => bezel.dispose());

test('Enter that confirms a composed word does not send, and the next one does', async () => {
  await bezel.type('Hello!');
  await expect.poll(() => draft(bezel)).toBe('Hello!');
  const taken = await bezel.run(() =>
    [{ isComposing: true }, { keyCode: 229 }].map((composing) => {
      const event = new KeyboardEvent('keydown', {
        key: 'Enter',
        bubbles: true,
        cancelable: true,
        ...composing,
      });
      return !document.activeElement?.dispatchEvent(event);
    }),
  );
  expect(taken).toEqual([false, false]);
  // GTK's own input method: a character by its number, confirmed with Enter.
  await bezel.press('shift+Return', 'ctrl+shift+u', '7', '3', '2', 'b', 'Return');
  await expect.poll(() => draft(bezel)).toBe('Hello!\n猫');
  await bezel.press('BackSpace');
  expect(await ask(bezel, '')).toBe(HELLO);
});

test('the device is shown with its reason, and can be overridden', async () => {
  await bezel.click('toy', 'header');
  await bezel.see('dialog', 'Running on ');
  await bezel.audit('model-menu');
  await bezel.click('Change device…');
  const cpu = await until('the devices', () =>
    bezel.run(() => document.querySelector<HTMLOptionElement>('option[value^=cpu]')?.value),
  );
  await bezel.fill('select[aria-label=Device]', cpu);
  await bezel.see('[role=group][aria-label=Device]', 'Chosen by you');
  await bezel.audit('settings');
  await bezel.press('Escape');
  await bezel.see('header .badge', 'CPU');
});

test('the system prompt, sampling and theme are kept, and sampling can be reset', async () => {
  await bezel.see('.meter');
  const [before] = await bezel.texts('.meter');
  await inSettings(bezel, async () => {
    await bezel.fill('textarea[aria-label="System prompt"]', 'Be brief.');
    await bezel.fill('select[aria-label=Theme]', 'dark');
    await bezel.fill('input[aria-label=Temperature]', '0.5');
    await expect
      .poll(() => saved().settings)
      .toMatchObject({ systemPrompt: 'Be brief.', theme: 'dark', sampling: { temperature: 0.5 } });
    await bezel.click('Reset to the model’s defaults');
    await expect.poll(() => bezel.texts('output')).toEqual(['1', '64', '0.95', '0', '0', '0', '1']);
    await bezel.click('Show folder');
    await expect.poll(() => bezel.opened()).toEqual([bezel.data]);
    await bezel.audit('settings-end');
  });
  await bezel.see('html[data-theme=dark]');
  await expect.poll(() => bezel.texts('.meter')).not.toEqual([before]);
});

test('a chat switches models midway, and an unloaded model loads on sending', async () => {
  await bezel.click('toy', 'header');
  await bezel.click('babbler');
  await bezel.click('babbler', 'header');
  await bezel.click('Unload to free memory');
  await bezel.see('.notices', 'babbler is not in memory');
  await bezel.audit('unloaded');
  await ask(bezel, 'Hi');
  const models = await bezel.run(() =>
    [...document.querySelectorAll('.answer')].map((it) => it.getAttribute('aria-label')),
  );
  expect(models).toEqual(['Answer from toy', 'Answer from babbler']);
});

test('the native menu starts a new chat, and the shortcuts are listed', async () => {
  const { x, y } = await bezel.geometry();
  await bezel.display.xdotool('mousemove', x + 20, y + 12, 'click', 1, 'sleep', 1.5);
  await bezel.display.xdotool(
    'mousemove',
    x + 40,
    y + 36,
    'sleep',
    0.3,
    'mousemove',
    x + 42,
    y + 40,
    'click',
    1,
  );
  await bezel.see('h1', 'New chat');
  await bezel.press('ctrl+slash');
  await bezel.see('dialog', 'New Chat');
  await bezel.audit('shortcuts');
  await bezel.press('Escape');
  await bezel.see('#composer:focus');
});

test('the keyboard alone reaches a chat’s menu and comes back', async () => {
  await bezel.press('ctrl+f');
  await bezel.see('#search:focus');
  await bezel.press('Down', 'Tab', 'Return');
  await bezel.see('[role=menuitem]:focus', 'Rename');
  await bezel.press('Down', 'Return');
  await bezel.see('nav h2', 'Pinned');
  await bezel.press('ctrl+b');
  await bezel.gone('nav');
  await bezel.audit('no-sidebar');
});

test('nothing moves when the system asks for reduced motion', async () => {
  const animation = await bezel.run(() => {
    const moving = document.body.appendChild(document.createElement('i'));
    moving.style.animation = 'spin 1s';
    return getComputedStyle(moving).animationName;
  });
  expect(animation).toBe('none');
});

test('the size is remembered, and a model that has gone says so', async () => {
  await bezel.resize(930, 640);
  const size = () => bezel.run(() => [innerWidth, innerHeight]);
  const before = await size();
  await bezel.press('ctrl+q');
  await until('the size to be saved', () => saved().window);
  renameSync(other, `${other}-moved`);
  await bezel.start();
  await expect.poll(size).toEqual(before);
  await bezel.see('[role=alert]', 'Could not load babbler');
  await bezel.audit('load-failed');
  renameSync(`${other}-moved`, other);
  await bezel.click('Try again');
  await bezel.see('.meter');
});

test('what the engine has to say about a model is shown until it is dismissed', async () => {
  const alone = join(bezel.home, 'toy.gguf');
  cpSync(fixture('checkpoints/toy-Q8_0/toy-Q8_0.gguf'), alone);
  await openWith(bezel, alone);
  await bezel.see('.notices', 'This model is text-only');
  await bezel.audit('notice');
  await bezel.click('Dismiss', '.notices');
  await bezel.gone('.notices', 'text-only');
});
