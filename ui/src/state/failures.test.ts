import { beforeEach, expect, test, vi } from 'vitest';
import type { ErrorCode, Settings } from '../api';

const app = vi.hoisted(() => ({
  calls: [] as [string, unknown][],
  /** The code with which each command fails. */
  failing: {} as Record<string, string>,
  tell: (event: unknown): unknown => event,
}));

vi.mock('svelte/reactivity', async (original) => ({ ...(await original()), MediaQuery: vi.fn() }));
vi.mock('@tauri-apps/api/core', () => ({
  Channel: function (onmessage: (event: unknown) => void) {
    app.tell = onmessage;
  },
  invoke: async (_: string, { command = '', args }: { command?: string; args?: unknown }) => {
    app.calls.push([command, args]);
    if (app.failing[command]) throw { code: app.failing[command], message: `${command} failed` };
    const draft = { text: '', attachments: [] };
    const results: Record<string, unknown> = {
      open_chat: { chat: { id: 1 }, page: { messages: [], start: 0, total: 2 }, draft, detour: null },
      draft,
      unsent: { draft: { attachments: [], arriving: [] }, queue: [], edits: [] },
      messages: { messages: [], start: 0, total: 0 },
      temporary_chats: [],
      projects: [],
      chats_in: [{ id: 7, title: 'From another window' }],
      import_archive: { added: 1, updated: 0, unchanged: 0, missingFiles: ['lost.png'], unreadable: [] },
    };
    return results[command];
  },
}));

const { connect } = await import('../api');
const { report, toasts } = await import('../components/toasts.svelte');
const { nextSteps } = await import('../nextSteps');
const { chats } = await import('./chats.svelte');
const { session } = await import('./session.svelte');
const { importArchive } = await import('./transfer');
const { view } = await import('./view.svelte');
await connect();

async function tell(event: object) {
  app.tell(event);
  await new Promise((resolve) => setTimeout(resolve));
}

function openDraft() {
  if (!view.conversation) throw new Error('no chat is open');
  return view.conversation.draft;
}

beforeEach(async () => {
  app.failing = {};
  await view.open({ chat: 1 });
  app.calls = [];
  toasts.shown = [];
});

test.each<[ErrorCode, string[]]>([
  ['outOfMemory', ['models', 'settings']],
  ['contextFull', ['settings', 'models']],
  ['diskFull', ['models', 'export_archive']],
  ['readOnly', ['show_data_folder', 'export_archive']],
  ['fileDamaged', ['models', 'import_archive']],
  ['invalid', []],
])('the next steps after %s lead to %j', async (code, expected) => {
  const reached = [];
  for (const { run } of nextSteps(code)) {
    [session.dialog, app.calls] = [undefined, []];
    await run();
    reached.push(session.dialog ?? app.calls[0]?.[0]);
  }
  expect(reached).toEqual(expected);
});

test('no step is offered that cannot help what failed', () => {
  expect(nextSteps('fileDamaged', 'model').map(({ label }) => label)).toEqual(['Repair the model…']);
  expect(nextSteps('outOfMemory', 'attachment')).toEqual([]);
  expect(nextSteps('diskFull', 'attachment')).toHaveLength(2);
});

test('a toast keeps the kind of its failure', () => {
  [{ code: 'diskFull', message: 'Full.' }, new DOMException('Denied.', 'NotFoundError'), 'Odd.'].forEach(
    report,
  );
  expect(toasts.shown.map(({ text, code }) => [text, code])).toEqual([
    ['Full.', 'diskFull'],
    ['Denied.', undefined],
    ['Odd.', undefined],
  ]);
});

test('a draft that the disk refuses says so until it is saved, with no more typing', async () => {
  const draft = openDraft();
  app.failing = { save_draft: 'diskFull', submit: 'diskFull' };
  draft.type('Hi');
  await draft.save();
  await draft.send('send');
  expect([draft.unsaved?.code, draft.unsent?.code, draft.text]).toEqual(['diskFull', 'diskFull', 'Hi']);
  app.failing = {};
  await draft.save();
  expect(app.calls.at(-1)).toEqual(['save_draft', { chat: 1, text: 'Hi' }]);
  expect([draft.unsaved, draft.unsent, toasts.shown]).toEqual([undefined, undefined, []]);
});

test('a setting that the disk refuses holds, and one that is invalid does not', async () => {
  session.settings = { think: false } as Settings;
  app.failing = { save_settings: 'readOnly' };
  await session.change({ think: true });
  expect([session.settings.think, toasts.shown[0]?.code]).toEqual([true, 'readOnly']);
  app.failing = { save_settings: 'invalid' };
  await expect(session.change({ think: false })).rejects.toThrow();
  expect(session.settings.think).toBe(true);
});

test('a file that is stopped leaves with no error', async () => {
  const draft = openDraft();
  await tell({ type: 'attaching', chat: 1, ticket: 5, name: 'big.pdf' });
  await draft.stopAttaching(5);
  expect(app.calls.at(-1)).toEqual(['stop_attaching', { ticket: 5 }]);
  for (const chat of [1, 2]) {
    await tell({ type: 'attached', chat, ticket: 5, refusal: { code: 'cancelled', message: 'Stopped.' } });
  }
  expect([draft.arriving, draft.refusals, toasts.shown]).toEqual([[], [], []]);
});

test('the files that an export or an import lacks are named until that is dismissed', async () => {
  await tell({ type: 'filesLeftOut', names: [...'abcdefghijkl'] });
  await importArchive();
  expect(toasts.shown.filter(({ lasting }) => lasting).map(({ text }) => text)).toEqual([
    'The export leaves out 12 damaged or missing attachments: a, b, c, d, e, f, g, h, i, j and 2 more.',
    'The archive lacks 1 damaged or missing attachment: lost.png.',
  ]);
});

test('the list of chats follows another window', async () => {
  await tell({ type: 'chatsChanged' });
  expect(app.calls.map(([command]) => command)).toContain('chats_in');
  expect(chats.list).toEqual([{ id: 7, title: 'From another window' }]);
});
