// Prints the licences of all that is built into Bezel's programs on this platform.
//
//   node scripts/lib/notices.js [CARGO_ARG...]     such as --features mlx

import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import process from 'node:process';

/** @typedef {{ name: string, version: string, licence: string, source: string, folder: string }} Package */

const LICENCE_FILE = /^(licen[cs]e|copying|copyright|notice|unlicense)([-._](?!.*\.(rs|js|ts|py)$).*)?$/i;
const NOT_SHIPPED = /^(node_modules|tests?|examples|benches|docs?)$/;

/** Deep enough for the C libraries that some crates carry. */
const DEPTH = 3;

/** @type {(...args: string[]) => string} */
const cargo = (...args) => execFileSync('cargo', args, { encoding: 'utf8', maxBuffer: 1 << 28 });

/** @returns {Package[]} */
function crates() {
  const programs = ['-p', 'bezel', '-p', 'bezel-cli', ...process.argv.slice(2)];
  const tree = cargo('tree', '--locked', '-e', 'normal,no-proc-macro', '--prefix', 'none', ...programs);
  const linked = new Set(tree.split('\n').map((line) => line.split(' ', 2).join(' ')));
  const { packages } = JSON.parse(cargo('metadata', '--locked', '--all-features', '--format-version', '1'));
  return packages
    .filter((crate) => crate.source && linked.has(`${crate.name} v${crate.version}`))
    .map(({ name, version, license, repository, manifest_path }) => ({
      name,
      version,
      licence: license ?? 'see its text',
      source: repository ?? '',
      folder: dirname(manifest_path),
    }));
}

/** @returns {Package[]} */
function pagePackages() {
  const { packages } = JSON.parse(readFileSync('package-lock.json', 'utf8'));
  return Object.keys(packages)
    .filter((folder) => folder && !packages[folder].dev && existsSync(folder))
    .map((folder) => {
      const { name, version, license, repository } = JSON.parse(
        readFileSync(`${folder}/package.json`, 'utf8'),
      );
      return { name, version, licence: license, source: repository?.url ?? repository ?? '', folder };
    });
}

/**
 * MLX itself is no crate: the build of mlx-sys fetches it.
 * @returns {Package[]}
 */
function mlx() {
  const builds = join(process.env.CARGO_TARGET_DIR ?? 'target', 'release/build');
  return (existsSync(builds) ? readdirSync(builds) : [])
    .map((build) => join(builds, build, 'out/build/_deps/mlx-src'))
    .filter(existsSync)
    .slice(0, 1)
    .map((folder) => ({
      name: 'MLX',
      version: '',
      licence: 'MIT',
      source: 'https://github.com/ml-explore/mlx',
      folder,
    }));
}

/** @type {(folder: string, depth: number) => string[]} */
function licenceTexts(folder, depth) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory())
      return depth > 1 && !NOT_SHIPPED.test(entry.name) ? licenceTexts(path, depth - 1) : [];
    return LICENCE_FILE.test(entry.name) ? [readFileSync(path, 'utf8').replaceAll('\r', '').trim()] : [];
  });
}

/** @type {Map<string, { text: string, users: Set<string> }>} Texts that differ only in spacing are one. */
const texts = new Map();
const lines = [
  'Bezel includes the Rust standard library (MIT OR Apache-2.0) and these packages, unchanged.',
  'Their source is at the addresses given, and the texts of their licences follow.\n',
];
for (const { name, version, licence, source, folder } of [...crates(), ...mlx(), ...pagePackages()]) {
  lines.push(`${name} ${version} (${licence}) ${source}`.trim());
  for (const text of licenceTexts(folder, DEPTH)) {
    const key = text.replace(/\s+/g, ' ');
    texts.set(key, { text, users: (texts.get(key)?.users ?? new Set()).add(name) });
  }
}
for (const { text, users } of texts.values()) {
  lines.push(`\n${'='.repeat(80)}\nFor ${[...users].join(', ')}:\n\n${text}`);
}
process.stdout.write(`${lines.join('\n')}\n`);
