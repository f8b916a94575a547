// Tools in the window: the toy that calls them, with the calculator and the test server.

import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ask, machine, newChat, openChat, openWith } from './harness/chatting.ts';
import { until } from './harness/index.ts';
import {
  TOOL_TOY,
  answerAfterReply,
  closeDialog,
  openChatTools,
  openServers,
  useTools,
} from './harness/tools.ts';

const bezel = await machine();
const log = join(bezel.home, 'calls');
const args = [resolve(import.meta.dirname, '../tools/server.js'), '--log', log];

beforeAll(() => openWith(bezel, TOOL_TOY));
afterAll(() => bezel.dispose());

const calls = () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []);
const meter = () => bezel.run(() => Number(document.querySelector('.meter')?.getAttribute('aria-valuenow')));

/** One that nobody has reaped is not. */
function isRunning(id: string): boolean {
  try {
    return !readFileSync(`/proc/${id}/stat`, 'utf8').includes(') Z ');
  } catch {
    return false;
  }
}

async function askWithServer(question: string): Promise<void> {
  await newChat(bezel);
  await useTools(bezel, 'sky');
  await bezel.see('.empty', 'Only the tool calls that you allow can leave this computer.');
  await bezel.type(`${question}\n`);
  await bezel.see('.prompt', 'on sky?');
}

test('the calculator is off until it is chosen, is counted by the meter, and does not ask', async () => {
  expect(await bezel.has('main', 'Tools')).toBe(false);
  const without = await meter();
  await useTools(bezel, 'Calculator');
  await expect.poll(meter).toBeGreaterThan(without + 20);
  expect(await ask(bezel, 'What is 2+3?')).toBe('It is 5.');
  expect(await bezel.texts('.answer .fold')).toEqual(['Called calculate', 'Result from calculate']);
});

test('a server is added by the form or from JSON, with a warning, and shows its state', async () => {
  await openServers(bezel);
  await bezel.click('Add a server…');
  await bezel.fill('[name=type]', 'http');
  await bezel.fill('[name=url]', 'https://tools.example/mcp');
  await bezel.see('dialog', 'Data will leave your computer. Calls that you allow go to tools.example');
  await bezel.fill('[name=type]', 'stdio');
  await bezel.fill('[name=name]', 'broken');
  await bezel.fill('[name=command]', 'node');
  await bezel.fill('[name=args]', '--nonsense');
  await bezel.audit('server-form');
  // Nothing that was typed is lost by closing the dialog.
  await closeDialog(bezel);
  await openServers(bezel);
  await bezel.click('Add and run');
  await bezel.see('.server', 'bad option: --nonsense');

  await bezel.click('Paste JSON…');
  await bezel.fill('[name=json]', '{"mcpServers": ');
  await bezel.see('dialog', 'not valid JSON');
  await bezel.fill(
    '[name=json]',
    JSON.stringify({ mcpServers: { sky: { command: 'node', args } } }, null, 2),
  );
  await bezel.see('dialog', 'This runs a program on your computer');
  await bezel.audit('server-json');
  await bezel.click('Add and run');
  await bezel.see('.server', 'Running · 2 tools');
  await bezel.click('Tools', '.server');
  await bezel.see('.server', 'Weather for a city.');
  await bezel.audit('servers');
  await closeDialog(bezel);

  await useTools(bezel, 'broken');
  await bezel.see('.notices', 'The model does not have the tools of “broken”');
  await openChatTools(bezel);
  await bezel.audit('chat-tools');
  await closeDialog(bezel);
});

test('the toy calls a tool, waits through a change of chat, is approved, reads the result and answers', async () => {
  await askWithServer('What is the weather in Oslo?');
  expect(await bezel.texts('.prompt :is(dt, dd)')).toEqual(['city', 'Oslo']);
  await bezel.see('.prompt .primary:enabled');
  await bezel.audit('approval');

  await openChat(bezel, 'What is 2+3?');
  await bezel.see("nav [aria-label='Waiting for you']");
  expect(await bezel.has('.prompt')).toBe(false);
  await openChat(bezel, 'What is the weather in Oslo?');
  expect(calls()).toEqual([]);

  expect(await answerAfterReply(bezel, 'Allow once')).toBe('It is cold.');
  expect(calls()).toEqual(['get_weather Oslo']);
  await bezel.click('Result from get_weather');
  expect(await bezel.texts('.verbatim')).toEqual(['cold']);
});

test("a tool's form is filled in", async () => {
  await askWithServer('What is the weather in Cairo?');
  await bezel.click('Allow once');
  await bezel.see('.prompt', 'How does it look outside?');
  await bezel.fill('.prompt select', 'warm');
  await bezel.see('.prompt .primary:enabled');
  await bezel.audit('tool-form');
  expect(await answerAfterReply(bezel, 'Submit')).toBe('It is warm.');
});

test('long arguments are said to scroll; Escape withdraws the question, and nothing runs', async () => {
  await askWithServer('Echo red.');
  await bezel.run(() => document.querySelector('.prompt dd')?.append('\nmore'.repeat(200)));
  await bezel.see('.prompt', 'Scroll to see all of it.');
  await bezel.audit('long-approval');
  await bezel.press('Escape');
  await bezel.see('.answer', 'You stopped');
  await bezel.gone('.prompt');
  expect(calls()).not.toContain('echo red');
});

test('a kill ends the server and its child, and the answer can go on without running the tool again', async () => {
  await askWithServer('Echo green.');
  await bezel.click('Always allow');
  await bezel.see('.answer', 'Running the tool');
  const family = await until('the tool to run', () => calls().find((line) => /^\d+ \d+$/.test(line)));
  expect(family.split(' ').map(isRunning)).toEqual([true, true]);
  await bezel.kill();
  await expect.poll(() => family.split(' ').map(isRunning)).toEqual([false, false]);

  await bezel.start();
  await bezel.see('.answer', 'Bezel closed before this answer was finished.');
  await bezel.click('Continue');
  await bezel.see('.answer .words', 'It failed.');
  expect(calls().at(-1)).toBe(family);
});
