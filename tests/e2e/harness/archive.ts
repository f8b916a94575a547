// Chats written straight into an archive, for what the toy cannot say itself.

import { createHash, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { strToU8, zipSync } from 'fflate';

export interface SeedMessage {
  text: string;
  picture?: { name: string; bytes: Uint8Array };
  /** For answers, the fields that differ from a finished one's. */
  answer?: object;
  /** For answers. Without any, the archive is of version 1. */
  parts?: object[];
}

export interface SeedChat {
  title: string;
  daysAgo?: number;
  pinned?: boolean;
  /** Questions and answers in turn. */
  messages: (string | SeedMessage)[];
}

export function writeArchive(path: string, seeds: SeedChat[]): void {
  const files: Record<string, Uint8Array> = {};
  const store = ({ name, bytes }: NonNullable<SeedMessage['picture']>) => {
    const hash = createHash('sha256').update(bytes).digest('hex');
    files[`attachments/${hash}`] = bytes;
    return { name, hash, mime: 'image/png', width: 100, height: 100 };
  };
  const chats = seeds.map(({ title, daysAgo = 0, pinned, messages }, order) => {
    const [uid, created] = [randomUUID(), Date.now() - daysAgo * 86_400_000 - order];
    const archived = messages.map((seed, index) => {
      const { text, picture, answer, parts } =
        typeof seed === 'string' ? ({ text: seed } as SeedMessage) : seed;
      return {
        uid: `${uid}-${index}`,
        parent: index > 0 ? `${uid}-${index - 1}` : null,
        created,
        text,
        parts,
        attachments: picture ? [store(picture)] : [],
        answer: index % 2 ? { model: 'toy', ending: 'finished', ...answer } : null,
      };
    });
    return { uid, title, pinned, created, updated: created, leaf: archived.at(-1)?.uid, messages: archived };
  });
  const version = chats.some(({ messages }) => messages.some(({ parts }) => parts)) ? 2 : 1;
  files['bezel.json'] = strToU8(JSON.stringify({ version }));
  files['chats.json'] = strToU8(JSON.stringify(chats));
  writeFileSync(path, zipSync(files, { level: 0 }));
}
