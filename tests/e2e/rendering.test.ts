import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TOY, machine, openChat, openWith, seed } from './harness/chatting.ts';
import { fixture, freePort } from './harness/index.ts';

const bezel = await machine();
const requests: unknown[] = [];
const port = await freePort();
const web = `http://127.0.0.1:${port}`;
const server = createServer((request, response) => response.end(void requests.push(request.url)));

const CODE = 'def area(r: float) -> float:\n    return 3.14159 * r**2  # near enough';
const LESSON = `## The area of a circle

For a radius $r$ the area is **always** this, which \`area\` computes:

$$A = \\int_0^r 2\\pi t\\,dt = \\pi r^2$$

\`\`\`python
${CODE}
\`\`\`

| Shape | Formula | Area |
| --- | --- | ---: |
| Circle | $\\pi r^2$ | 3.14 |
| Square | $4r^2$ | 4.00 |

1. Measure the radius.
2. Square it, as [the notes](${web}/notes) say.

> Twice the radius is four times the area.`;

const MARKUP = `<img src="${web}/a" onerror="document.title='ran'"><script>document.title='ran'</script>`;
const PICTURE = `![b](${web}/b) [c](file:///etc/hostname) $\\includegraphics{${web}/d}$`;

beforeAll(async () => {
  await once(server.listen(port, '127.0.0.1'), 'listening');
  await openWith(bezel, TOY);
  const picture = { name: MARKUP, bytes: readFileSync(fixture('media/red-top.png')) };
  const failed = { ending: 'failed', error: 'the device was lost' };
  await seed(bezel, [
    { title: 'Circles', messages: ['How large is a circle?', LESSON] },
    { title: MARKUP, messages: [{ text: MARKUP, picture }, `${MARKUP}\n\n${PICTURE}`] },
    { title: 'مرحبا', messages: ['ما هذا؟', 'هذه دائرة حمراء.\n\n- واحد\n- اثنان\n\nIn English.'] },
    {
      title: 'Silence',
      messages: ['One', { text: '', answer: failed }, 'Two', '', 'Three', { text: '', answer: failed }],
    },
  ]);
});

afterAll(async () => {
  server.close();
  await bezel.dispose();
});

test('tables, highlighted code and maths are drawn, and code is copied', async () => {
  await openChat(bezel, 'Circles');
  await bezel.see('td', '3.14');
  await bezel.see('.hljs-keyword', 'return');
  await bezel.see('.katex-display .katex-html', 'π');
  await bezel.click('Copy code');
  await expect.poll(() => bezel.display.clipboard()).toBe(CODE);
  await bezel.audit('markdown');
});

test('a link opens in the system’s browser', async () => {
  await bezel.click('the notes');
  await expect.poll(() => bezel.opened()).toEqual([`${web}/notes`]);
  await bezel.see('h1', 'Circles');
});

test('markup in a message, a title or a file name stays text and loads nothing', async () => {
  await openChat(bezel, MARKUP);
  await bezel.see('.question', MARKUP);
  await bezel.see('.answer', '<script>');
  await bezel.see('.answer', `![b](${web}/b) [c](file:///etc/hostname)`);
  await bezel.see('.answer .katex');
  expect(await bezel.texts('.answer :is(img, script), .answer a:not([href^=http])')).toEqual([]);
  expect([await bezel.run(() => document.title), requests]).toEqual(['Bezel', []]);
});

test('the page can reach neither the network, nor a file, nor any of Tauri’s own commands', async () => {
  const file = fixture('media/red-top.png');
  const urls = [`${web}/e`, `file://${file}`, `attachment://localhost/${encodeURIComponent(file)}`];
  const fetched = await bezel.run(
    (urls) =>
      Promise.all(
        urls.map((url) =>
          fetch(url).then(
            ({ ok }) => ok,
            () => false,
          ),
        ),
      ),
    urls,
  );
  expect(fetched).toEqual([false, false, false]);
  const refusal = await bezel.run(() => {
    const { invoke } =
      (window as unknown as Record<string, { invoke: (name: string) => Promise<string> }>)
        .__TAURI_INTERNALS__ ?? {};
    return invoke?.('plugin:app|version').catch(String);
  });
  expect(refusal).toContain('not allowed');
  await bezel.run((url) => void (location.href = url), `${web}/f`);
  await openChat(bezel, 'Circles');
  expect(requests).toEqual([]);
});

test('each paragraph runs in its own direction', async () => {
  await openChat(bezel, 'مرحبا');
  const directions = await bezel.run(() =>
    [...document.querySelectorAll('.question .words, .markdown > *')].map(
      (it) => getComputedStyle(it).direction,
    ),
  );
  expect(directions).toEqual(['rtl', 'rtl', 'rtl', 'ltr']);
  await bezel.audit('right-to-left');
});

test('no answer is an empty bubble', async () => {
  await openChat(bezel, 'Silence');
  await bezel.see('.ending', 'without a word');
  await bezel.see('.ending [role=alert]', 'The answer failed: the device was lost.');
  await bezel.audit('failed');
  await bezel.click('Try again');
  await bezel.see('.versions', '2 / 2');
});
