import { beforeEach, expect, test, vi } from 'vitest';

const app = vi.hoisted(() => ({
  sent: [] as unknown[],
  tell: (event: unknown): unknown => event,
}));

vi.mock('@tauri-apps/api/core', () => ({
  Channel: function (onmessage: (event: unknown) => void) {
    app.tell = onmessage;
  },
  invoke: async (_: string, { command, args }: { command?: string; args?: { place: { chat: number } } }) => {
    if (command === 'send') app.sent.push(args);
    if (command !== 'open_chat') return undefined;
    const page = { messages: [], start: 0, total: 0 };
    return { chat: { id: args?.place.chat }, page, draft: { text: 'Hi', attachments: [] } };
  },
}));

const { connect } = await import('../api');
const { view } = await import('./view.svelte');
await connect();

async function modelIs(kind: string) {
  app.tell({ type: 'model', model: { name: 'toy', state: { kind } } });
  await new Promise((resolve) => setTimeout(resolve));
}

beforeEach(async () => {
  app.sent.length = 0;
  await modelIs('loading');
  await view.open({ chat: 1 });
  void view.conversation?.draft.queue('send');
  await view.open({ chat: 2 });
});

test('a message that waits for the model goes even if its chat is left', async () => {
  await modelIs('ready');
  expect(app.sent).toEqual([{ chat: 1, text: 'Hi' }]);
});

test('it stays a draft if the model fails', async () => {
  await modelIs('failed');
  expect(app.sent).toEqual([]);
});

test('on return it is the composer that waits, so it is not sent twice', async () => {
  await view.open({ chat: 1 });
  await modelIs('ready');
  expect([app.sent, view.conversation?.draft.queued]).toEqual([[], 'send']);
});
