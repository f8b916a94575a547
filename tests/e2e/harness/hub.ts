import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';

/** `cargo test` builds it, as does `cargo build -p bezel-test-hub --examples`. */
const BINARY = resolve(import.meta.dirname, '../../../target/debug/examples/toy_hub');

/** The hub of `tests/hub`, on loopback. Requests are picked by the end of their path. */
export class Hub {
  endpoint = '';

  private constructor(
    private readonly process: ChildProcess,
    private readonly lines: AsyncIterator<string>,
  ) {}

  /** Serves the toy under each of these names. */
  static async start(...repos: string[]): Promise<Hub> {
    const process = spawn(BINARY, repos, { stdio: ['pipe', 'pipe', 'inherit'] });
    await once(process, 'spawn');
    const hub = new Hub(process, createInterface(process.stdout)[Symbol.asyncIterator]());
    hub.endpoint = (await hub.lines.next()).value;
    return hub;
  }

  /** The next such request falls silent after so many bytes. */
  async hang(suffix: string, bytes: number): Promise<void> {
    await this.#tell('hang', suffix, bytes);
  }

  /** The next such request gets this status. */
  async refuse(suffix: string, status: number): Promise<void> {
    await this.#tell('status', suffix, status);
  }

  /** The repo gets a new commit, in which a small file differs. */
  async revise(repo: string): Promise<void> {
    await this.#tell('revise', repo);
  }

  /** The byte at which each such request so far started. */
  requests(suffix = ''): Promise<number[]> {
    return this.#tell('requests', suffix);
  }

  stop(): void {
    this.process.stdin?.end();
  }

  async #tell(...words: (string | number)[]): Promise<number[]> {
    this.process.stdin?.write(`${words.join(' ')}\n`);
    return JSON.parse((await this.lines.next()).value);
  }
}
