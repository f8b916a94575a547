// The MCP servers, and what their tools are waiting to hear from the user.

import { type Prompt, type Reply, type ServerInfo, call, on } from '../api';
import { inTurn } from './inTurn';

class Tools {
  servers = $state.raw<ServerInfo[]>([]);
  prompts = $state.raw<Prompt[]>([]);

  #inTurn = inTurn();

  refresh(): Promise<void> {
    return this.#inTurn(async () => {
      const { servers, prompts } = await call('tools');
      // What follows the servers, such as the meter, is left alone unless they have changed.
      if (JSON.stringify(servers) !== JSON.stringify(this.servers)) this.servers = servers;
      this.prompts = prompts;
    });
  }

  /** The oldest. */
  promptIn(chat: number): Prompt | undefined {
    return this.prompts.find((prompt) => prompt.chat === chat);
  }

  named(name: string): ServerInfo | undefined {
    return this.servers.find((server) => server.name === name);
  }

  async reply({ id }: Prompt, reply: Reply): Promise<void> {
    await call('reply', { prompt: id, reply });
  }
}

export const tools = new Tools();

on('toolsChanged', () => tools.refresh());
