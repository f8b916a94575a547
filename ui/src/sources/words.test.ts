import { expect, test } from 'vitest';
import type { Check, Passage } from '../api';
import { placeOf, runsOf, verdictOn } from './words';

const PASSAGE = { label: null, heading: null, page: null, seconds: null } as Passage;

test('a place names what it has', () => {
  expect(placeOf({ ...PASSAGE, name: 'a.pdf', heading: 'Tides', page: 3 })).toBe('a.pdf, page 3, Tides');
  expect(placeOf({ ...PASSAGE, name: 'a.pptx', label: 'Slide 2', page: 2 })).toBe('a.pptx, Slide 2');
  expect(placeOf({ ...PASSAGE, name: 'a.wav', seconds: 0 })).toBe('a.wav, at 0:00');
});

test('citations and invented quotations are set off, and no character is lost', () => {
  const cited: Check = { type: 'citation', written: '[1, 2]', numbers: [1, 2], missing: [] };
  const found: Check = { type: 'quotation', written: 'low tide', cited: [2], foundIn: 1, foundInFile: null };
  const invented: Check = {
    type: 'quotation',
    written: 'costs $5 (or so)',
    cited: [],
    foundIn: null,
    foundInFile: null,
  };
  const text = 'At "low tide" [1, 2] it "costs $5 (or so)" [1].';
  const runs = runsOf(text, [cited, found, invented]);
  expect(runs.map((run) => run.text).join('')).toBe(text);
  expect(runs.flatMap(({ check }) => check ?? [])).toEqual([cited, invented]);
  expect([cited, found, invented].map(verdictOn)).toEqual([
    undefined,
    'Quotation found in [1], not where it is cited',
    'Quotation not found in the sources',
  ]);
});
