// MCP's own servers in the window. `scripts/check-mcp` installs them.

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { machine, openWith } from '../harness/chatting.ts';
import { TOOL_TOY, answerAfterReply, closeDialog, openServers, useTools } from '../harness/tools.ts';

const bezel = await machine();
const folder = join(bezel.home, 'shared');
const npx = (...args: string[]) => ({
  command: 'npx',
  args: ['--no', '--', ...args],
  cwd: process.env.MCP_PACKAGES,
});

beforeAll(() => openWith(bezel, TOOL_TOY));
afterAll(() => bezel.dispose());

test('both start behind npx, and list their tools', async () => {
  mkdirSync(folder);
  const mcpServers = {
    everything: npx('mcp-server-everything'),
    files: npx('mcp-server-filesystem', folder),
  };
  await openServers(bezel);
  await bezel.click('Paste JSON…');
  await bezel.fill('[name=json]', JSON.stringify({ mcpServers }));
  await bezel.click('Add and run');
  for (const [name, tool] of Object.entries({ everything: 'get-tiny-image', files: 'read_text_file' })) {
    await bezel.see(`.server[aria-label=${name}]`, 'Running');
    await bezel.click('Tools', `.server[aria-label=${name}]`);
    await bezel.see(`.server[aria-label=${name}]`, tool);
  }
  await bezel.audit('reference-servers');
  await closeDialog(bezel);
});

test('the toy calls echo on everything, and answers from its result', async () => {
  await useTools(bezel, 'everything');
  await bezel.type('Echo red.\n');
  await bezel.see('.prompt', 'Run echo on everything?');
  expect(await answerAfterReply(bezel, 'Allow once')).toBe('It is red.');
  await bezel.click('Result from echo');
  expect(await bezel.texts('.verbatim')).toEqual(['Echo: red']);
});
