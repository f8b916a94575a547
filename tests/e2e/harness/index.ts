// Drives the real window: WebDriver reads the page, and X delivers keys and drags.

import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import axe from 'axe-core';
import { Display } from './display.ts';
import { Driver } from './driver.ts';
import { freePort, until } from './processes.ts';

export { freePort, until };

const ROOT = resolve(import.meta.dirname, '../../..');
export const BINARY = resolve(ROOT, process.env.BEZEL_BIN ?? 'target/debug/bezel');

export function fixture(path: string): string {
  return join(ROOT, 'tests/fixtures', path);
}

/** A user's machine: a display, and a home folder that outlasts restarts. */
export class Bezel {
  readonly home = mkdtempSync(join(tmpdir(), 'bezel Тест 模型 '));
  readonly data = join(this.home, 'bezel/data');
  #driver?: Driver;
  #window = '';

  private constructor(
    readonly display: Display,
    private readonly extraEnv: NodeJS.ProcessEnv,
  ) {
    mkdirSync(join(this.home, 'bin'));
    writeFileSync(join(this.home, 'opened'), '');
    writeFileSync(join(this.home, 'bin/xdg-open'), '#!/bin/sh\necho "$1" >> "$HOME/opened"\n', {
      mode: 0o755,
    });
  }

  /** Prepares the machine. `start` opens the window. */
  static async create(env: NodeJS.ProcessEnv = {}): Promise<Bezel> {
    // Nothing listens there, so no test can reach the real hub.
    return new Bezel(await Display.start(), { HF_ENDPOINT: `http://127.0.0.1:${await freePort()}`, ...env });
  }

  get env(): NodeJS.ProcessEnv {
    // CI's own Vulkan driver does not load beside the system's libraries, which the window has.
    const isDropped = (name: string) => /^(HF_|XDG_.*_HOME|VK_ICD_FILENAMES|WAYLAND_DISPLAY)/.test(name);
    const inherited = Object.entries(this.display.env).filter(([name]) => !isDropped(name));
    return {
      ...Object.fromEntries(inherited),
      HOME: this.home,
      PATH: `${join(this.home, 'bin')}:${process.env.PATH}`,
      BEZEL_HOME: join(this.home, 'bezel'),
      HF_HOME: join(this.home, 'huggingface'),
      // Emulating a GPU is slower than drawing without one.
      WEBKIT_DISABLE_COMPOSITING_MODE: '1',
      ...this.extraEnv,
    };
  }

  get driver(): Driver {
    if (!this.#driver) throw new Error('Bezel is not running');
    return this.#driver;
  }

  /** Opens the window, killing the one before it. */
  async start(...args: string[]): Promise<void> {
    await this.launch(...args);
    this.#window = await this.display.focus('Bezel');
  }

  /** The same, but it leaves the keyboard where it is. */
  async launch(...args: string[]): Promise<void> {
    await this.kill();
    this.#driver = await Driver.launch(BINARY, args, this.env);
    await this.see('main');
  }

  /** From now on the page with this title is read, shown or not. */
  async readWindow(title: string): Promise<void> {
    await until(`the page "${title}"`, async () => {
      for (const handle of await this.driver.request<string[]>('/window/handles')) {
        await this.driver.request('/window', { handle });
        if (await this.run((title) => document.title === title && !!document.querySelector('main'), title))
          return true;
      }
      return false;
    });
  }

  /** Waits for the window with this title to be on the screen, and has it be the one that is used. */
  async useWindow(title: string): Promise<void> {
    this.#window = await until(`the window "${title}"`, () => this.display.visible(title));
    await this.readWindow(title);
  }

  /** Waits until an app that is quitting has let go of its data folder. */
  async ended(): Promise<void> {
    await until(
      'Bezel to quit',
      () => spawnSync('flock', ['-n', join(this.data, 'instance.lock'), 'true']).status === 0,
    );
  }

  async kill(): Promise<void> {
    await this.#driver?.kill();
    this.#driver = undefined;
  }

  async dispose(): Promise<void> {
    await this.kill();
    await this.display.stop();
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Runs a function in the page. It sees only its arguments. */
  run<Args extends unknown[], T>(script: (...args: Args) => T, ...args: Args): Promise<Awaited<T>> {
    return this.driver.request('/execute/sync', { script: `return (${script})(...arguments)`, args });
  }

  /** The visible text of each match. */
  texts(selector: string): Promise<string[]> {
    return this.run(
      (css) => [...document.querySelectorAll<HTMLElement>(css)].map((it) => it.innerText.trim()),
      selector,
    );
  }

  async has(selector: string, text = ''): Promise<boolean> {
    return (await this.texts(selector)).some((found) => found.includes(text));
  }

  /** Waits for a match that contains `text`. */
  async see(selector: string, text = ''): Promise<void> {
    try {
      await until(`${selector} ${text}`, () => this.has(selector, text));
    } catch (error) {
      throw new Error(`${error}. The page says:\n${await this.texts('body')}`, { cause: error });
    }
  }

  async gone(selector: string, text = ''): Promise<void> {
    await until(`${selector} ${text} to go`, async () => !(await this.has(selector, text)));
  }

  /** Clicks the last enabled control whose label or first line is `name`, under `within`. */
  async click(name: string, within = 'body'): Promise<void> {
    const find = (name: string, within: string) =>
      [
        ...document.querySelectorAll<HTMLElement>(
          `:is(${within}) :is(button, a, summary, label):not(:disabled)`,
        ),
      ]
        .filter((it) => it.closest('dialog') === document.querySelector('dialog'))
        .findLast((it) => (it.getAttribute('aria-label') ?? it.innerText.trim().split('\n')[0]) === name);
    await until(`a click on "${name}"`, async () => {
      const element = await this.run(find, name, within);
      if (element) await this.driver.request(`/element/${Object.values(element)[0]}/click`, {});
      return element;
    });
  }

  /** Replaces a control's value at once, as a paste or a choice from a list would. */
  async fill(selector: string, value: string): Promise<void> {
    await this.see(selector);
    const set = (css: string, value: string) => {
      const control = document.querySelector(css) as HTMLInputElement;
      control.focus();
      control.value = value;
      for (const type of ['input', 'change']) control.dispatchEvent(new Event(type, { bubbles: true }));
    };
    await this.run(set, selector, value);
  }

  /** Types on the real keyboard, into whatever has the focus. A newline presses Enter. */
  async type(text: string): Promise<void> {
    await this.display.xdotool('type', '--delay', 4, '--', text.replaceAll('\n', '\r'));
  }

  /** Presses keys by their X names, such as `Return` or `ctrl+n`. */
  async press(...keys: string[]): Promise<void> {
    await this.display.xdotool('key', ...keys);
  }

  /** Drags files or URLs onto the window from another program. */
  async drop(items: string[], ready = () => this.has('.drop-target')): Promise<void> {
    const { x, y, width, height } = await this.geometry();
    const uris = items.map((item) => (item.startsWith('/') ? pathToFileURL(item).href : item));
    await this.display.drag(uris, x + Math.round(width / 2), y + Math.round(height / 2), ready);
    await this.#refocus();
  }

  /** Answers the native file dialog that has this title. */
  async choosePath(title: string, path: string): Promise<void> {
    await this.display.focus(title);
    // A folder cannot be chosen while the dialog shows recent files.
    await this.press('alt+Home', 'ctrl+l', 'ctrl+a');
    // The home folder's name is not on the keyboard.
    await this.type(path.replace(this.home, '~'));
    // The dialog ignores Return until it has looked the path up.
    await until(`"${title}" to close`, async () => {
      const open = await this.display
        .xdotool('search', '--onlyvisible', '--name', `^${title}$`)
        .catch(() => '');
      if (open) await this.display.xdotool('windowfocus', open, 'key', 'Return', 'sleep', 0.3);
      return !open;
    });
    await this.#refocus();
  }

  /** By its id: after a drag, GTK has a hidden window of the same name. */
  async #refocus(): Promise<void> {
    await this.display.xdotool('windowfocus', this.#window);
    await until('the focus', () => this.run(() => document.hasFocus()));
  }

  /** The links and folders that the app has asked the desktop to open. */
  opened(): string[] {
    return readFileSync(join(this.home, 'opened'), 'utf8').split('\n').filter(Boolean);
  }

  geometry(): ReturnType<Display['geometry']> {
    return this.display.geometry(this.#window);
  }

  async resize(width: number, height: number): Promise<void> {
    await this.display.xdotool('windowmove', this.#window, 0, 0, 'windowsize', this.#window, width, height);
    await until('the new size', () => this.run((width) => innerWidth === width, width));
  }

  async screenshot(path: string): Promise<void> {
    await this.run(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 250))));
    await this.display.screenshot(this.#window, path);
  }

  /**
   * Fails if axe finds a serious violation on the present screen, light or dark.
   * With `BEZEL_SHOTS=folder` it also photographs the screen in both themes at two sizes.
   */
  async audit(name: string, isResizable = true): Promise<void> {
    if (!(await this.run(() => 'axe' in window))) {
      await this.driver.request('/execute/sync', { script: axe.source, args: [] });
    }
    const setTheme = (theme: string) =>
      this.run((it) => void (document.documentElement.dataset.theme = it), theme);
    const before = await this.run(() => document.documentElement.dataset.theme ?? 'light');
    const shots = process.env.BEZEL_SHOTS;
    for (const theme of ['light', 'dark']) {
      await setTheme(theme);
      const violations = await this.run(seriousViolations, theme === 'dark');
      if (violations.length > 0) throw new Error(`axe, on ${name} (${theme}):\n${violations.join('\n')}`);
      if (!shots || !isResizable) continue;
      mkdirSync(shots, { recursive: true });
      for (const [width, height] of [
        [1440, 900],
        [800, 600],
      ] as const) {
        await this.resize(width, height);
        await this.screenshot(join(shots, `${name}-${theme}-${width}.png`));
      }
    }
    await setTheme(before);
  }
}

/** Runs in the page. */
async function seriousViolations(coloursOnly: boolean): Promise<string[]> {
  const checker = (window as unknown as { axe: typeof import('axe-core') }).axe;
  const options = { preload: false, ...(coloursOnly && { runOnly: ['color-contrast'] }) };
  const { violations } = await checker.run(document, options);
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html.slice(0, 200)} ${node.failureSummary}`),
    );
}
