// The local API's settings.

import { cpSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { HELLO, TOY, inSettings, machine, openWith } from './harness/chatting.ts';
import { fixture, freePort } from './harness/index.ts';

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

test('a key, origins, hosts and leave to load apply at once, and a lost key leaves the API off', async () => {
  const port = await freePort();
  const bezel = await machine({ apiPort: port });
  onTestFinished(() => bezel.dispose());
  cpSync(fixture('checkpoints/edge'), join(bezel.home, '.lmstudio/models/me/other'), { recursive: true });
  const url = `http://127.0.0.1:${port}/v1`;
  const key = { 'x-api-key': 'sesame' };
  // Not `fetch`, which sends no Host but its own.
  const status = (headers: Record<string, string>) =>
    new Promise((resolve, reject) => {
      get(`${url}/models`, { headers, agent: false }, (reply) => resolve(reply.resume().statusCode)).on(
        'error',
        reject,
      );
    });
  const answerer = async () => {
    const body = JSON.stringify({ model: 'other', prompt: 'Hi', max_tokens: 1 });
    return (await (await fetch(`${url}/completions`, { method: 'POST', headers: key, body })).json()).model;
  };
  const [origin, host] = [{ origin: 'chrome-extension://abc' }, { host: 'host.docker.internal' }];

  await openWith(bezel, TOY);
  expect([await status({}), await status(origin), await status(host)]).toEqual([200, 403, 403]);
  await inSettings(bezel, async () => {
    await bezel.fill("input[aria-label='Allowed origins']", '*');
    await bezel.see('dialog [role=alert]', 'is not an origin');
    await bezel.fill("input[aria-label='Allowed origins']", 'https://app.example, chrome-extension://abc');
    await bezel.fill("input[aria-label='Allowed hosts']", 'host.docker.internal');
    await expect.poll(() => Promise.all([status(origin), status(host)])).toEqual([200, 200]);

    await bezel.fill("input[aria-label='API key']", 'sesame');
    await bezel.click('Set key', 'dialog');
    await bezel.see('dialog', 'only until you quit');
    expect([await status({}), await status(key), await answerer()]).toEqual([401, 200, 'toy']);

    await bezel.run(() => document.querySelector<HTMLElement>('input[aria-label^="Load models"]')?.click());
    await expect.poll(answerer, { timeout: 60_000 }).toBe('other');
    await bezel.run(() => document.querySelector('[aria-label="Local API"]')?.scrollIntoView());
    await bezel.audit('settings-api-access');
  });
  expect(readFileSync(join(bezel.data, 'settings.json'), 'utf8')).not.toContain('sesame');

  // These tests have no keychain.
  await openWith(bezel, TOY);
  await inSettings(bezel, async () => {
    await bezel.see('dialog [role=alert]', 'could not be read');
    await bezel.run(() => document.querySelector('[aria-label="Local API"]')?.scrollIntoView());
    await bezel.audit('settings-api-lost-key');
    await expect(status(key)).rejects.toThrow('ECONNREFUSED');
    await bezel.click('Go on without a key', 'dialog');
    await bezel.see('dialog', 'and any key');
  });
  expect(await status(origin)).toBe(200);
});
