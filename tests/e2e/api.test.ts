// The switch for the local API.

import { expect, onTestFinished, test } from 'vitest';
import { HELLO, TOY, inSettings, machine, openWith } from './harness/chatting.ts';
import { freePort } from './harness/index.ts';

test('the API answers once it is switched on, also after a restart, and not once it is off', async () => {
  const [bezel, port] = [await machine(), await freePort()];
  onTestFinished(() => bezel.dispose());
  const hello = async () => {
    const body = JSON.stringify({ temperature: 0, messages: [{ role: 'user', content: 'Hello!' }] });
    const response = await fetch(`http://127.0.0.1:${port}/v1/chat/completions`, { method: 'POST', body });
    return (await response.json()).choices[0].message.content;
  };
  const flip = () =>
    bezel.run(() => document.querySelector<HTMLElement>('[role=switch][aria-label="Local API"]')?.click());

  await openWith(bezel, TOY);
  await inSettings(bezel, async () => {
    await flip();
    await bezel.fill('input[aria-label=Port]', String(port));
    await bezel.see('dialog', `http://127.0.0.1:${port}/v1`);
    await bezel.audit('settings-api');
  });
  expect(await hello()).toBe(HELLO);

  await openWith(bezel, TOY);
  expect(await hello()).toBe(HELLO);
  await inSettings(bezel, async () => {
    await flip();
    await bezel.gone('input[aria-label=Port]');
  });
  await expect(hello()).rejects.toThrow('fetch failed');
});
