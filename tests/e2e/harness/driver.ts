import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { PATIENCE_MS, freePort, killGroup, until } from './processes.ts';

/** One run of the app under WebKitWebDriver. */
export class Driver {
  private constructor(
    private url: string,
    readonly process: ChildProcess,
  ) {}

  static async launch(binary: string, args: string[], env: NodeJS.ProcessEnv): Promise<Driver> {
    const port = await freePort();
    const server = spawn('WebKitWebDriver', [`--port=${port}`], {
      env: { ...env, TAURI_WEBVIEW_AUTOMATION: 'true' },
      detached: true,
      stdio: process.env.BEZEL_E2E_LOG ? 'inherit' : 'ignore',
    });
    await once(server, 'spawn');
    const driver = new Driver(`http://127.0.0.1:${port}`, server);
    try {
      await until('WebKitWebDriver', () => driver.request('/status'));
      const alwaysMatch = { 'webkitgtk:browserOptions': { binary, args }, timeouts: { script: 200_000 } };
      const session = await driver.request<{ sessionId: string }>('/session', {
        capabilities: { alwaysMatch },
      });
      driver.url += `/session/${session.sessionId}`;
      return driver;
    } catch (error) {
      await driver.kill();
      throw error;
    }
  }

  async request<T>(path: string, body?: object): Promise<T> {
    const response = await fetch(this.url + path, {
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
      // A page that hangs fails its test, instead of every later one too.
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.error}: ${value.message}`);
    return value;
  }

  /** Ends the app as a power cut would. */
  async kill(): Promise<void> {
    await killGroup(this.process);
  }
}
