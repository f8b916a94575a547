// What is said of folders, sources and the ways to read a long file.

import type { Check, FileState, FolderInfo, MediaCost, Passage, Way } from '../api';
import { clock, count, roughly } from '../words';

export const WAYS: Record<Way, { name: string; use: string }> = {
  whole: { name: 'Read it whole', use: 'The model sees all of it at once' },
  passages: { name: 'Find the passages', use: 'For a question about one thing' },
  parts: { name: 'Read it in parts', use: 'To summarise it, or list everything' },
};

export const FILE_STATES: Record<FileState, string | undefined> = {
  same: undefined,
  changed: 'The file has changed since.',
  gone: 'The file has been moved or deleted since.',
};

/** Such as "tides.pdf, Page 3, Neap tides". */
export function placeOf({ name, label, page, heading, seconds }: Passage): string {
  const steps = [
    name,
    label ?? (page && `page ${page}`),
    heading,
    seconds !== null && `at ${clock(seconds)}`,
  ];
  return steps.filter(Boolean).join(', ');
}

/** The work that a folder's index still needs, if any. `done` runs from 0 to 1. */
export function workOn({ status, isNew }: FolderInfo): { label: string; done?: number } | undefined {
  const { files, waitingFiles, passages, waitingPassages, wantedFiles } = status;
  if (isNew) return { label: 'Looking through it' };
  if (waitingFiles > 0)
    return { label: `Reading ${count(waitingFiles, 'file')}`, done: 1 - waitingFiles / files };
  if (waitingPassages > 0) return { label: 'Learning its meaning', done: 1 - waitingPassages / passages };
  return wantedFiles > 0 ? { label: `${count(wantedFiles, 'file')} for the model to read` } : undefined;
}

/** In a few words. */
export function stateOf(folder: FolderInfo): string {
  if (folder.failure) return 'Not up to date';
  if (folder.isPaused) return 'Paused';
  const [work, { files, problems }] = [workOn(folder), folder.status];
  if (work)
    return [work.label, folder.secondsLeft && `${roughly(folder.secondsLeft)} left`]
      .filter(Boolean)
      .join(' · ');
  return count(files, 'file') + (problems > 0 ? ` · ${problems.toLocaleString('en')} not read` : '');
}

export function mediaOf({ pictures, recordings }: Pick<MediaCost, 'pictures' | 'recordings'>): string {
  const scans =
    pictures === 1 ? '1 picture or scanned page' : `${count(pictures, 'picture')} or scanned pages`;
  return [pictures > 0 && scans, recordings > 0 && count(recordings, 'recording')]
    .filter(Boolean)
    .join(' and ');
}

/** It says what was found, and never that a claim is true. `undefined` for a citation of sources that are there. */
export function verdictOn(check: Check): string | undefined {
  if (check.type === 'citation')
    return check.missing.length > 0 ? 'The model was given no such source' : undefined;
  const { cited, foundIn, foundInFile } = check;
  if (foundInFile) return `Quotation found in ${foundInFile}`;
  if (foundIn === null) return 'Quotation not found in the sources';
  const isElsewhere = cited.length > 0 && !cited.includes(foundIn);
  return `Quotation found in [${foundIn}]${isElsewhere ? ', not where it is cited' : ''}`;
}

export function isFault(check: Check): boolean {
  return check.type === 'citation' ? check.missing.length > 0 : check.foundIn === null && !check.foundInFile;
}

/** A text in runs, each with the check that it is the wording of. Of quotations, only the faulty are set off. */
export function runsOf(text: string, checks: Check[]): { text: string; check?: Check }[] {
  const marked = checks.filter((check) => check.written && (check.type === 'citation' || isFault(check)));
  if (marked.length === 0) return [{ text }];
  const spellings = marked.map(({ written }) => written.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const runs = text.split(new RegExp(`(${spellings.join('|')})`));
  return runs.map((run) => ({ text: run, check: marked.find(({ written }) => written === run) }));
}
