// The window on a real disk that is full or read-only. Only `.ci/checks/disks` runs this, where it may mount one.

import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import {
  HELLO,
  TOY,
  answerAfter,
  draft,
  inSettings,
  machine,
  newChat,
  openChat,
  openWith,
} from '../harness/chatting.ts';
import { fixture } from '../harness/index.ts';

const DISKS = {
  full: {
    lock: (disk: string) => spawnSync('cp', ['/dev/zero', join(disk, 'filler')]),
    unlock: (disk: string) => rmSync(join(disk, 'filler')),
    step: 'Free up space…',
  },
  'read-only': {
    lock: (disk: string) => execFileSync('mount', ['-o', 'remount,ro', 'none', disk]),
    unlock: (disk: string) => execFileSync('mount', ['-o', 'remount,rw', 'none', disk]),
    step: 'Show folder',
  },
};

test.each(Object.entries(DISKS))(
  "on a %s disk the release's chats are read and exported, and saving resumes",
  async (name, { lock, unlock, step }) => {
    const bezel = await machine();
    const disk = join(bezel.home, 'bezel');
    const settings = readFileSync(join(bezel.data, 'settings.json'));
    execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=32m', 'none', disk]);
    onTestFinished(async () => {
      await bezel.kill();
      execFileSync('umount', ['--lazy', disk]);
      await bezel.dispose();
    });
    cpSync(fixture('released/0.1.0/data'), bezel.data, { recursive: true });
    writeFileSync(join(bezel.data, 'settings.json'), settings);
    lock(disk);

    await openWith(bezel, TOY);
    await openChat(bezel, 'Two files');
    await bezel.see('.each', 'digit seven');
    await inSettings(bezel, async () => {
      await bezel.click('Export…');
      await bezel.choosePath('Export All Chats', join(bezel.home, 'all.zip'));
      await bezel.see('.toast', 'Saved as');
    });

    await newChat(bezel);
    await bezel.type('Hello!\n');
    await bezel.see('.notices .error button', step);
    await bezel.click('Think');
    await bezel.see('.toast button', step);
    await bezel.see('.think[aria-pressed=true]');
    await bezel.audit(`disk-${name}`);
    await openChat(bezel, 'What do you see?');
    await bezel.see('.question img');
    await newChat(bezel);
    expect(await draft(bezel)).toBe('Hello!');
    await bezel.press('space');
    await bezel.see('.notices .error');

    unlock(disk);
    await bezel.gone('.notices .error');
    await expect
      .poll(() => readFileSync(join(bezel.data, 'settings.json'), 'utf8'))
      .toContain('"think": true');
    await bezel.click('Think');
    expect(await answerAfter(bezel, () => bezel.click('Send'))).toBe(HELLO);
  },
);
