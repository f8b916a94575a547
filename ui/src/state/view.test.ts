import { beforeEach, expect, test, vi } from 'vitest';

const app = vi.hoisted(() => ({ calls: [] as [string, Record<string, unknown>][], refuses: '' }));

vi.mock('@tauri-apps/api/core', () => ({
  invoke: async (_: string, { command, args }: { command: string; args: Record<string, unknown> }) => {
    app.calls.push([command, args]);
    await new Promise((resolve) => setTimeout(resolve));
    if (command === app.refuses) throw { code: 'attachment', message: 'No.' };
    const results: Record<string, unknown> = {
      open_chat: {
        chat: { id: 1 },
        page: { messages: [], start: 0, total: 0 },
        draft: { text: '' },
        bookmark: null,
        detour: 'glance' in Object(args.place) ? 9 : null,
      },
      unsent: { draft: { attachments: [], arriving: [] }, queue: [], edits: [] },
    };
    return results[command];
  },
}));

const { view } = await import('./view.svelte');

function visible() {
  if (!view.conversation) throw new Error('no chat is open');
  return view.conversation;
}

const textsOf = (command: string) =>
  app.calls.filter(([name]) => name === command).map(([, { text }]) => text);

beforeEach(async () => {
  await view.open({ chat: 1 });
  [app.calls, app.refuses] = [[], ''];
});

test('messages that are typed faster than they are taken each go once', async () => {
  const { draft } = visible();
  const sent = ['one', 'two', '', 'three'].map((word) => {
    draft.type(draft.text + word);
    return draft.send('send');
  });
  draft.type(`${draft.text}four`);
  await Promise.all(sent);
  expect([textsOf('submit'), draft.text]).toEqual([['one', 'two', 'three'], 'four']);
});

test('a long paste that cannot be attached is typed', async () => {
  app.refuses = 'attach_text';
  visible().draft.type('Look:');
  await visible().draft.attachText('long');
  await view.open({ chat: 2 });
  expect(textsOf('save_draft').at(-1)).toBe('Look:\n\nlong');
});

test('a message follows the version that is being looked at', async () => {
  await view.open({ glance: 8 });
  app.calls = [];
  visible().draft.type('Hi');
  await visible().send('send');
  expect(app.calls.slice(0, 2)).toEqual([
    ['show_version', { message: 9 }],
    ['submit', { chat: 1, text: 'Hi', each: false }],
  ]);
});
