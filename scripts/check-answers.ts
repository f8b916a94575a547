// Checks that no answer loses a letter, digit or sign, whole or while it streams.
//
//   npm run check:answers -- FILE...     each a JSON array of strings

import { readFileSync } from 'node:fs';
import { BlockReader } from '../ui/src/markdown/blocks.ts';
import { loss, streamingFault } from '../ui/src/markdown/losses.ts';

function answersIn(file: string): string[] {
  try {
    const answers: unknown = JSON.parse(readFileSync(file, 'utf8'));
    if (Array.isArray(answers) && answers.every((answer) => typeof answer === 'string')) return answers;
    throw new Error('it is not an array of strings');
  } catch (error) {
    console.error(`Cannot read ${file}: ${(error as Error).message}`);
    process.exit(2);
  }
}

const files = process.argv.slice(1);
if (files.length === 0) {
  console.error('Name at least one JSON file of answers.');
  process.exit(2);
}

let seed = 1;
const step = () => 1 + ((seed = (seed * 48271) % 0x7fffffff) % 24);

for (const file of files) {
  const answers = answersIn(file);
  let faulty = 0;
  answers.forEach((answer, index) => {
    const lost = loss(answer, new BlockReader().read(answer));
    const fault = lost ? `something is lost in: ${lost}` : streamingFault(answer, step);
    if (!fault) return;
    console.log(`${file}, answer ${index}: ${fault}`);
    faulty++;
  });
  console.log(`${file}: ${faulty} of ${answers.length} answers have a fault`);
  if (faulty > 0) process.exitCode = 1;
}
