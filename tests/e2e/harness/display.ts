import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { killGroup, until } from './processes.ts';

const run = promisify(execFile);

/** The system's Python is the one that has GTK. */
const PYTHON = '/usr/bin/python3';
const CLIPBOARD = join(import.meta.dirname, 'clipboard.py');

/** An X server of our own, with a real keyboard and pointer. */
export class Display {
  private constructor(
    readonly name: string,
    private readonly server: ChildProcess,
  ) {}

  static async start(): Promise<Display> {
    const options = ['-displayfd', '1', '-screen', '0', '1600x1000x24', '-dpi', '96', '-noreset'];
    const server = spawn('Xvfb', options, { detached: true, stdio: ['ignore', 'pipe', 'ignore'] });
    await once(server, 'spawn');
    const [number] = await once(server.stdout, 'data');
    return new Display(`:${String(number).trim()}`, server);
  }

  async stop(): Promise<void> {
    await killGroup(this.server, 'SIGTERM');
  }

  get env(): NodeJS.ProcessEnv {
    return {
      ...process.env,
      DISPLAY: this.name,
      GDK_BACKEND: 'x11',
      NO_AT_BRIDGE: '1',
      DBUS_SESSION_BUS_ADDRESS: 'disabled:',
      LC_ALL: 'C.UTF-8',
    };
  }

  async xdotool(...words: (string | number)[]): Promise<string> {
    return (await run('xdotool', words.map(String), { env: this.env })).stdout.trim();
  }

  /** Waits for the window with this title, and gives it the keyboard: there is no window manager to do so. */
  focus(title: string): Promise<string> {
    return until(`the window "${title}"`, async () => {
      const window = await this.xdotool('search', '--onlyvisible', '--limit', 1, '--name', `^${title}$`);
      await this.xdotool('windowfocus', '--sync', window);
      return window;
    });
  }

  /** The id of the window with this title, or nothing unless it is on the screen. */
  visible(title: string): Promise<string> {
    return this.xdotool('search', '--onlyvisible', '--limit', 1, '--name', `^${title}$`).catch(() => '');
  }

  async dragBetween([x0, y0]: number[], [x1, y1]: number[]): Promise<void> {
    const move = (x = 0, y = 0) => ['mousemove', Math.round(x), Math.round(y), 'sleep', 0.1];
    await this.xdotool(...move(x0, y0), 'mousedown', 1, ...move(x1, y1), 'mouseup', 1);
  }

  async geometry(window: string): Promise<{ x: number; y: number; width: number; height: number }> {
    const text = await this.xdotool('getwindowgeometry', '--shell', window);
    const read = (key: string) => Number(new RegExp(`^${key}=(.*)`, 'm').exec(text)?.[1]);
    return { x: read('X'), y: read('Y'), width: read('WIDTH'), height: read('HEIGHT') };
  }

  async screenshot(window: string, path: string): Promise<void> {
    await run('import', ['-silent', '-screen', '-window', window, path], { env: this.env });
  }

  async clipboard(): Promise<string> {
    return (await run(PYTHON, [CLIPBOARD], { env: this.env })).stdout;
  }

  /** Has another program offer `content` on the clipboard for as long as `use` takes. */
  async withClipboard(type: string, content: string | Buffer, use: () => Promise<unknown>): Promise<void> {
    const owner = spawn(PYTHON, [CLIPBOARD, type], { env: this.env, detached: true });
    try {
      owner.stdin.end(content);
      await once(owner.stdout, 'data');
      await use();
    } finally {
      await killGroup(owner);
    }
  }

  /** Drags URIs out of another program, and lets go over a point once `ready` says so. */
  async drag(uris: string[], x: number, y: number, ready: () => Promise<boolean>): Promise<void> {
    const script = join(import.meta.dirname, 'drag_source.py');
    const source = spawn(PYTHON, [script, ...uris], { env: this.env, detached: true });
    let said = '';
    source.stdout.on('data', (data) => (said += data));
    try {
      const from = await this.geometry(await this.focus('Drag source'));
      await this.xdotool('mousemove', from.x + 10, from.y + 10, 'mousedown', 1);
      let step = 0;
      await until('the drag to begin', async () => {
        await this.xdotool('mousemove', from.x + 30 + (step++ % 10), from.y + 30);
        return said.includes('begun');
      });
      await until('the window to see the drag', async () => {
        await this.xdotool('mousemove', x + (step++ % 10), y);
        return said.includes('accepted') && ready();
      });
      await this.xdotool('mouseup', 1);
      await until('the drop', () => said.includes('ended'));
    } finally {
      await killGroup(source);
    }
  }
}
