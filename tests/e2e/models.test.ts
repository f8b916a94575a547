// The first run and the model manager, against a hub on loopback.

import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  renameSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { HELLO, TOY, ask, machine, newChat } from './harness/chatting.ts';
import { Hub } from './harness/hub.ts';
import { type Bezel, freePort } from './harness/index.ts';

const STARTER = 'SmolVLM 256M';
const REPO = 'HuggingFaceTB/SmolVLM-256M-Instruct';
const WEIGHTS = 'model.safetensors';
const PART = 850_000;

let hub: Hub;
let app: Bezel;

beforeEach(async () => {
  hub = await Hub.start(REPO);
  // A hung request must stay hung until the test has dealt with it.
  app = await machine({}, { HF_ENDPOINT: hub.endpoint, HF_HUB_DOWNLOAD_TIMEOUT: '600' });
});

afterEach(async () => {
  await app.dispose();
  hub.stop();
});

async function chat(): Promise<void> {
  await app.see('.meter');
  await app.see('#composer:focus');
  expect(await ask(app, 'Hello!')).toBe(HELLO);
}

test('a first run is refused Gemma, then downloads the starter, pauses, restarts, resumes and chats', async () => {
  await app.start();
  await app.see('.welcome', 'Recommended');
  await app.audit('welcome');
  expect(await hub.requests()).toEqual([]);

  await hub.refuse('/revision/main', 403);
  const [gemma] = await app.texts('li[aria-label^="Gemma 4"] h3');
  await app.click(`Download ${gemma}`);
  await app.see('[role=alert]', 'refused access (403)');
  await app.click('Add an access token…');
  await app.audit('welcome-refused');

  await hub.hang(WEIGHTS, PART);
  await app.click('Get the starter');
  await app.see('.welcome', '896 kB of 2.2 MB');
  await app.audit('welcome-downloading');
  await app.click(`Pause ${STARTER}`);
  await app.see('.welcome', 'Paused');

  await app.start();
  await app.see('.welcome', 'Paused');
  await app.click(`Resume ${STARTER}`);
  await app.gone('.welcome');
  await chat();
  expect(await hub.requests(WEIGHTS)).toEqual([0, PART]);

  const requests = await hub.requests();
  await app.start();
  await app.see('body', STARTER);
  await newChat(app);
  await chat();
  expect(await hub.requests()).toEqual(requests);
});

test('with no hub, a local folder is the way out, and the manager never deletes it', async () => {
  const [empty, own] = [join(app.home, 'empty'), join(app.home, 'own')];
  mkdirSync(empty);
  cpSync(TOY, own, { recursive: true });
  hub.stop();
  await app.start();
  await app.click(`Download ${STARTER}`);
  await app.see('[role=alert]', 'cannot be reached');

  await app.click('Use a local folder…');
  await app.choosePath('Choose a folder with models', empty);
  await app.see('[role=alert]', 'No usable model');
  await app.audit('welcome-offline');
  await app.click('Use a local folder…');
  await app.choosePath('Choose a folder with models', own);
  await app.gone('.welcome');
  await chat();

  await app.press('ctrl+l');
  await app.see('dialog li', 'In use');
  expect(await app.has('[aria-label^=Delete]', '')).toBe(false);
  await app.click('Storage');
  await app.fill('dialog input', 'hf_secret');
  await app.click('Save token');
  await app.see('dialog', 'only until you quit');
  await app.audit('manager-storage');
  await app.click('Stop listing');
  await app.click('My models');
  await app.see('dialog', 'no model on this computer');
  await app.audit('manager-empty');
  expect(existsSync(join(own, WEIGHTS))).toBe(true);
});

test('a pasted repo downloads while a chat goes on, and can be cancelled, used and deleted', async () => {
  const repo = join(app.home, 'huggingface/hub/models--acme--toy');
  const studio = join(app.home, '.lmstudio/models/acme');
  cpSync(TOY, join(studio, 'studio'), { recursive: true });
  mkdirSync(join(studio, 'gemma-4'));
  writeFileSync(join(studio, 'gemma-4/cut-Q4_0.gguf'), 'GGUF');
  const lookUp = async (name: string) => {
    await app.click('Get models');
    await app.fill('dialog input', name);
    await app.click('Look up');
  };
  await app.start();
  await app.click('Use studio');
  await app.see('#composer:focus');

  await app.press('ctrl+l');
  await hub.hang('/revision/main', 0);
  await lookUp('acme/toy');
  await app.see('dialog', 'Asking Hugging Face');
  await app.audit('manager-asking');
  await app.click('Stop');
  await lookUp('acme/misspelt');
  await app.see('[role=alert]', '404');
  await lookUp('https://huggingface.co/acme/toy/tree/main');
  await expect.poll(() => app.texts('[aria-label^="Files of"] h3')).toEqual(['Q4_K_M', 'Q8_0']);
  await app.audit('manager-choices');

  await hub.hang('/toy-Q8_0.gguf', 500_000);
  await app.click('Download Q8_0');
  await app.see('dialog', '500 kB of 1.7 MB');
  await app.click('Close');
  await chat();
  await app.audit('chat-downloading');

  await app.press('ctrl+l');
  await app.click('Cancel the download of toy');
  await app.see('dialog', 'cut-Q4_0.gguf');
  await app.audit('manager-mine');
  await app.click('Delete');
  await expect.poll(() => existsSync(repo)).toBe(false);

  await lookUp('acme/toy');
  await app.click('Download Q8_0');
  await app.see('dialog', 'toy is ready');
  await app.click('Use Q8_0');
  await app.gone('dialog');
  await newChat(app);
  await chat();
  await app.press('ctrl+l');
  await app.see('li[aria-label=toy]', 'In use');
  await app.click('Delete toy');
  await app.click('Delete');
  await expect.poll(() => existsSync(repo)).toBe(false);
  await app.click('Close');
  await app.press('ctrl+n');
  await app.see('.welcome', 'studio');
  await app.audit('welcome-installed');
});

test('a model is found by words, updated, repaired, and outlasts its drive being unplugged', async () => {
  const drive = join(app.home, 'drive');
  const snapshots = join(drive, 'models--HuggingFaceTB--SmolVLM-256M-Instruct/snapshots');
  const reopen = async () => {
    await app.click('Close');
    await app.press('ctrl+l');
  };
  mkdirSync(drive);
  await app.start();
  await app.click('See all models');
  await app.click('Storage');
  await app.click('Change…');
  await app.choosePath('Choose a folder for downloads', drive);
  await app.click('Get models');
  await app.fill('dialog input', 'nothing');
  await app.click('Search');
  await app.see('dialog', 'No model that Bezel can run');
  await app.fill('dialog input', 'smolvlm instruct');
  await app.click('Search');
  await app.see('dialog', '1,000 downloads');
  await app.audit('manager-found');
  await app.click(REPO);
  await app.see('button:focus', 'Back to the results');
  await app.audit('manager-found-one');
  await app.click('Download safetensors');
  await app.gone('dialog');
  await chat();

  await app.press('ctrl+l');
  await app.click('Check for updates');
  await app.see('dialog', 'is up to date');
  const [old] = readdirSync(snapshots);
  await hub.revise(REPO);
  await app.click('Check for updates');
  await app.see('dialog', 'A newer revision');
  await app.audit('manager-update');
  await app.click(`Update ${STARTER}`);
  await app.see('dialog', `${STARTER} is ready`);
  const [snapshot, ...others] = readdirSync(snapshots);
  expect([snapshot === old, others]).toEqual([false, []]);
  await app.start();
  await newChat(app);
  await chat();

  await app.kill();
  truncateSync(join(snapshots, `${snapshot}/${WEIGHTS}`), PART);
  await app.start();
  await app.see('[role=alert]', 'Could not load');
  await app.press('ctrl+l');
  await app.see('dialog li', 'Damaged');
  await app.audit('manager-damaged');
  await app.click(`Repair ${STARTER}`);
  await app.click('Use it');
  await newChat(app);
  await chat();
  expect(await hub.requests(WEIGHTS)).toEqual([0, PART]);

  await app.press('ctrl+l');
  await app.see('dialog li', 'In use');
  renameSync(drive, `${drive} away`);
  await reopen();
  await app.see('dialog li', 'Unavailable');
  await app.click(`Forget ${STARTER}`);
  await app.audit('manager-unavailable');
  await app.click('Keep');
  await app.click('Storage');
  await app.see('dialog', 'This folder is not available');
  expect(existsSync(drive)).toBe(false);
  renameSync(`${drive} away`, drive);
  await reopen();
  await app.see('dialog li', 'In use');
});

test('damaged settings are told, and a mirror is the way to a hub that cannot be reached', async () => {
  await app.dispose();
  app = await machine({ theme: 'blue' }, { HF_ENDPOINT: '' });
  const records = { mirror: `http://127.0.0.1:${await freePort()}`, plans: 7 };
  writeFileSync(join(app.data, 'models.json'), JSON.stringify(records));
  await app.start();
  await app.see('[role=alert]', 'left out settings.theme');
  await app.see('[role=alert]', 'left out plans');
  await app.audit('welcome-damaged-files');
  await app.click('Dismiss');
  await app.click('Dismiss');

  await app.click(`Download ${STARTER}`);
  await app.see('[role=alert]', 'cannot be reached');
  await app.click('Use a proxy or mirror…');
  await app.fill('input[aria-label=Proxy]', 'ftp://x');
  await app.see('[role=alert]', 'A proxy is a host and a port');
  await app.audit('welcome-connection');

  await app.press('ctrl+comma');
  await app.fill('dialog input[aria-label=Mirror]', records.mirror);
  await app.audit('settings-connection');
  await app.press('ctrl+a');
  await app.type(hub.endpoint);
  await app.press('Escape');
  await expect.poll(() => readFileSync(join(app.data, 'models.json'), 'utf8')).toContain(hub.endpoint);
  await app.click(`Try again ${STARTER}`);
  await app.gone('.welcome');
  await chat();
});
