// An MCP server for the tests, with well-behaved tools and badly behaved ones.
//
//   node server.js [--http] [--modern | --strict | --mute] [--log FILE]
//
// --http prints its address, and wants the header `X-Key: secret`. --modern speaks 2026-07-28 alone. --strict ends at
// any request before the handshake, and --mute never answers. FILE gets a line for each call.

import { spawn } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { text as readText } from 'node:stream/consumers';
import { parseArgs } from 'node:util';

const flag = { type: 'boolean' };
const { values: flags } = parseArgs({
  options: { http: flag, modern: flag, strict: flag, mute: flag, log: { type: 'string' } },
});

const say = (text) => ({ content: [{ type: 'text', text }] });
const never = () => new Promise(() => {});
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const log = (line) => flags.log && appendFileSync(flags.log, `${line}\n`);
const replies = new Map();

/** Its process id and its child's, neither of which ends when it is asked to. */
function stubbornFamily() {
  const stay = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000); console.log()";
  const child = spawn(process.execPath, ['-e', stay]);
  process.on('SIGTERM', () => {});
  return new Promise((done) => child.stdout.once('data', () => done(`${process.pid} ${child.pid}`)));
}

function elicit(params) {
  send({ id: 'form', method: 'elicitation/create', params });
  return new Promise((done) => replies.set('form', done));
}

const CITIES = {
  Oslo: () => say('cold'),
  Rome: () => {
    const data = readFileSync(new URL('../fixtures/media/red-top.png', import.meta.url), 'base64');
    return { content: [{ type: 'image', mimeType: 'image/png', data }, ...say('warm').content] };
  },
  Cairo: async () => {
    const properties = { sky: { type: 'string', title: 'Sky', enum: ['wet', 'warm'], default: 'wet' } };
    const requestedSchema = { type: 'object', properties, required: ['sky'] };
    const { content } = await elicit({ message: 'How does it look outside?', requestedSchema });
    return say(content?.sky ?? 'unknown');
  },
};

const MESSAGES = {
  green: async () => (log(await stubbornFamily()), never()),
  die: () => (console.error('out of cheese'), process.exit(3)),
  silence: never,
  key: () => say(process.env.KEY ?? 'none'),
  family: async () => say(await stubbornFamily()),
  huge: () => say('x'.repeat(20 << 20)),
  blue: () => say('x'.repeat(1 << 20)),
  flood: async () => {
    for (;;) await new Promise((done) => process.stdout.write('x'.repeat(1 << 20), done));
  },
};

const TOOLS = {
  get_weather: ['Weather for a city.', 'city', (city) => CITIES[city]()],
  echo: ['Says a message back.', 'message', (message) => MESSAGES[message]?.() ?? say(message)],
};

let isGreeted = false;

async function resultOf({ method, params }) {
  const about = { capabilities: { tools: {} }, serverInfo: { name: 'test', version: '1' } };
  const cached = flags.modern && { ttlMs: 0, cacheScope: 'private' };
  if (flags.mute) return never();
  if (method === 'initialize' && !flags.modern) {
    isGreeted = true;
    return { protocolVersion: '2025-11-25', ...about };
  }
  if (flags.strict && !isGreeted) process.exit(1);
  if (method === 'server/discover' && flags.modern)
    return { supportedVersions: ['2026-07-28'], ...about, ...cached };
  if (method === 'tools/list') {
    const tools = Object.entries(TOOLS).map(([name, [description, parameter]]) => ({
      name,
      description,
      inputSchema: { type: 'object', properties: { [parameter]: { type: 'string' } }, required: [parameter] },
    }));
    return { tools, ...cached };
  }
  if (method === 'tools/call') {
    const [, parameter, run] = TOOLS[params.name];
    log(`${params.name} ${params.arguments[parameter]}`);
    return run(params.arguments[parameter]);
  }
}

async function answer(request) {
  const result = await resultOf(request);
  if (!result) return { id: request.id, error: { code: -32601, message: 'Method not found' } };
  return { id: request.id, result: { ...result, ...(flags.modern && { resultType: 'complete' }) } };
}

const input = createInterface({ input: process.stdin });
if (flags.http) {
  const server = createServer(async (request, response) => {
    if (request.url === '/away')
      return response.writeHead(307, { location: `http://localhost:${server.address().port}/` }).end();
    if (request.headers['x-key'] !== 'secret')
      return response.writeHead(401, { 'www-authenticate': 'Bearer' }).end();
    if (request.method !== 'POST') return response.writeHead(405).end();
    const message = JSON.parse(await readText(request));
    if (message.id === undefined) return response.writeHead(202).end();
    const body = JSON.stringify({ jsonrpc: '2.0', ...(await answer(message)) });
    response.writeHead(200, { 'content-type': 'application/json' }).end(body);
  });
  server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}/`));
  input.on('close', () => process.exit());
} else {
  console.error('The test server is listening.');
  input.on('line', async (line) => {
    const message = JSON.parse(line);
    if (!message.method) replies.get(message.id)?.(message.result);
    else if (message.id !== undefined) send(await answer(message));
  });
}
