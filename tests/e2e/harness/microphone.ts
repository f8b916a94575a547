import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** What cpal asks of a device that offers everything: two channels of f32. */
const RATE = 48_000;
const BYTES_A_SECOND = RATE * 2 * 4;

/** ALSA's default device, fed from a file. It copies what it hears into a pipe, which is how it is held back. */
export class Microphone {
  readonly #source: string;
  readonly #copy: string;

  constructor(home: string) {
    [this.#source, this.#copy] = [join(home, 'microphone.raw'), join(home, 'microphone.pipe')];
    execFileSync('mkfifo', [this.#copy]);
    const device = `type file slave.pcm null infile "${this.#source}" file "${this.#copy}"`;
    writeFileSync(join(home, '.asoundrc'), `pcm.!default { ${device} }`);
  }

  /** Lets a little over a second be heard, and no more until `use` has ended the recording. */
  async whileHearing(wav: string | undefined, use: () => Promise<void>): Promise<void> {
    writeFileSync(this.#source, wav ? samplesOf(readFileSync(wav)) : Buffer.alloc(4 * BYTES_A_SECOND));
    const heard = open(this.#copy).then(async (pipe) => {
      for (let left = BYTES_A_SECOND; left > 0;)
        left -= (await pipe.read({ length: 4096 })).bytesRead || left;
      return pipe;
    });
    await use();
    const pipe = await heard;
    // At the pace of a real device, until the app closes it.
    while ((await pipe.read({ length: 4096 })).bytesRead > 0) await sleep(10);
    await pipe.close();
  }
}

/** Four seconds that begin with a mono 16-bit WAV file's sound. */
function samplesOf(wav: Buffer): Float32Array {
  const sample = (index: number) =>
    46 + 2 * index > wav.length ? 0 : wav.readInt16LE(44 + 2 * index) / 32768;
  return Float32Array.from({ length: 4 * 2 * RATE }, (_, index) => {
    const at = ((index >> 1) * wav.readUInt32LE(24)) / RATE;
    return sample(Math.floor(at)) * (1 - (at % 1)) + sample(Math.ceil(at)) * (at % 1);
  });
}
