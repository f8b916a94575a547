import { flushSync, mount } from 'svelte';
import { expect, test, vi } from 'vitest';
import type { Part, Passage } from '../api';
import AnswerPart from './AnswerPart.svelte';
import { appendParts, joinParts } from './parts';

vi.mock('svelte/reactivity', async (original) => ({ ...(await original()), MediaQuery: vi.fn() }));

vi.mock('@tauri-apps/api/core', () => ({ invoke: async () => [] }));

const text = (text: string): Part => ({ type: 'text', text });
const thought = (text: string): Part => ({ type: 'thought', text });

const MARKUP = '<img src=x onerror=alert(1)> **bold** [link](https://example.com)';
const PASSAGE: Passage = {
  number: 1,
  name: MARKUP,
  path: null,
  hash: null,
  section: 0,
  label: null,
  mime: null,
  origin: 'file',
  heading: null,
  page: null,
  seconds: null,
  text: MARKUP,
};
const CALL: Part = { type: 'toolCall', id: '1', name: MARKUP, server: null, arguments: MARKUP };
const RESULT: Part = { type: 'toolResult', call: '1', text: MARKUP, isError: false, files: [] };

function draw(part: Part, found: string[] = []): HTMLElement {
  const target = document.createElement('div');
  const props = {
    message: 1,
    onopen: vi.fn(),
    part,
    parts: [CALL, part],
    attachments: [],
    ongoing: false,
    thoughtMs: 0,
    found,
  };
  mount(AnswerPart, { target, props });
  flushSync();
  return target;
}

test('text and thought join only a last part of their own kind', () => {
  const growths = [[thought('a')], [thought('b'), text('c')], [text('d'), CALL], [RESULT, RESULT, text('e')]];
  const parts = growths.reduce(appendParts, []);
  expect(parts).toEqual([thought('ab'), text('cd'), CALL, RESULT, RESULT, text('e')]);
  expect([joinParts(parts, 'thought'), joinParts(parts, 'text')]).toEqual(['ab', 'cde']);
});

test('appending changes nothing that was there', () => {
  const before = [CALL, text('a')];
  expect(appendParts(before, [text('b')])[0]).toBe(CALL);
  expect(before).toEqual([CALL, text('a')]);
});

test.each<Part>([CALL, RESULT, { type: 'sources', sources: [PASSAGE] }])(
  'a $type part is folded, opens for a search that matches it, and stays text',
  (part) => {
    expect(draw(part, ['absent']).querySelector('.verbatim')).toBeNull();
    const opened = draw(part, ['bold']);
    expect(opened.querySelector('.verbatim')?.textContent).toBe(MARKUP);
    expect(opened.querySelector('img, strong, a')).toBeNull();
  },
);
