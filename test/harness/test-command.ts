import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { execa } from 'execa';
import { withCluster } from './cluster/cluster.js';
import { build, FOREGROUND, main, VITEST } from './command.js';
import { operatorImageTools } from './operator-image.js';
import { ROOT } from './paths.js';
import { requireClusterHost, SetupError } from './prerequisites.js';
import { declarations, installAll } from './tools/declared.js';
import { kubernetes, system } from './tools/pinned.js';

const LAYERS = ['unit', 'api', 'e2e'];
const chosen = process.argv
  .slice(2)
  .filter((arg, index, all) => all.slice(0, index + 1).every((each) => LAYERS.includes(each)));
const vitestArgs = process.argv.slice(2 + chosen.length);
const failures = join(mkdtempSync(join(tmpdir(), 'projectrun-test-')), 'failures');
process.env.HARNESS_FAILURES = failures;
process.on('exit', () => rmSync(dirname(failures), { recursive: true }));
const options = { ...FOREGROUND, cwd: ROOT };

/** The chosen layers that have a file to run, so that no cluster starts for nothing. */
async function layersToRun() {
  const { stdout } = await execa(VITEST, ['list', '--filesOnly', ...vitestArgs, '--json'], { cwd: ROOT });
  const found = JSON.parse(stdout).map(({ file }: any) => relative(ROOT, file).split('/')[1]);
  const layers = (chosen.length > 0 ? chosen : LAYERS).filter((layer) => found.includes(layer));
  if (layers.length === 0)
    throw new SetupError('No test file matches. Usage: npm test -- [unit] [api] [e2e] [FILE...] [-t CASE]');
  return layers;
}

async function installTools(layers: string[]) {
  if (layers.every((layer) => layer === 'unit')) return;
  const { tools } = await declarations();
  await installAll([kubernetes, system, ...tools, ...(layers.includes('e2e') ? operatorImageTools : [])]);
}

async function runLayer(layer: string, installed: Promise<unknown>) {
  const reporters = ['--reporter=default', '--reporter=./test/harness/failure-reporter.ts'];
  const args = ['run', `--project=${layer}*`, ...reporters, ...vitestArgs];
  if (layer === 'unit') return execa(VITEST, args, options);
  await installed;
  const env = layer === 'e2e' ? { HARNESS_OPERATOR: 'pod' } : {};
  return withCluster({ level: layer === 'e2e' ? 'node' : 'controllers' }, (cluster) =>
    cluster.run(VITEST, args, { ...options, env }),
  );
}

await main(async () => {
  const layers = await layersToRun();
  if (layers.some((layer) => layer !== 'unit')) requireClusterHost('or run `npm test -- unit`, which needs no cluster');
  // Downloads go on beside the unit tests. A failure is reported by the first layer that needs them.
  const installed = installTools(layers);
  installed.catch(() => undefined);
  await build();

  const results = [];
  for (const layer of layers) {
    console.log(`\n== Tests: ${layer}`);
    const started = Date.now();
    const { failed } = await runLayer(layer, installed);
    results.push({
      failed,
      line: `${layer}: ${failed ? 'FAILED' : 'passed'} in ${Math.round((Date.now() - started) / 1000)} s`,
    });
  }
  if (existsSync(failures)) console.log(`\n== Failures\n${readFileSync(failures, 'utf8')}`);
  console.log(`\n${results.map(({ line }) => line).join('\n')}`);
  return results.some(({ failed }) => failed) ? 1 : 0;
});
