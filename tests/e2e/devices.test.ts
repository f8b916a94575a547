import { afterAll, expect, test } from 'vitest';
import { HELLO, TOY, ask, inSettings, machine, openWith } from './harness/chatting.ts';
import { until } from './harness/index.ts';

// Too little for all of the toy.
const bezel = await machine({ speculation: 'off' }, { BEZEL_WGPU_MAX_MEMORY: '1500000' });
afterAll(() => bezel.dispose());

test('a model that is split says what went where, and answers', async () => {
  await openWith(bezel, TOY);
  await inSettings(bezel, async () => {
    const gpu = await until('a GPU', () =>
      bezel.run(() => document.querySelector<HTMLOptionElement>('option[value^=wgpu]')?.value),
    );
    await bezel.fill('select[aria-label=Device]', gpu);
    await bezel.see('[role=group][aria-label=Device]', 'on the CPU. Chosen by you');
  });
  await bezel.see('header .badge', 'GPU + CPU');
  await bezel.see('#composer');
  await bezel.run(() => document.querySelector<HTMLElement>('#composer')?.focus());
  expect(await ask(bezel, 'Hello!')).toBe(HELLO);
  await bezel.click('toy', 'header');
  await bezel.see('dialog', 'on the GPU');
  await bezel.audit('split-model-menu');
});
