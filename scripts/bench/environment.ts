import { mkdirSync, symlinkSync } from 'node:fs';
import { cpus, loadavg } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Command } from 'commander';
import { execa } from 'execa';
import { pythonImage } from '../../test/harness/images.js';
import { installApi } from '../../test/harness/install.js';
import { Namespace } from '../../test/harness/namespace.js';
import { startOperator } from '../../test/harness/operator.js';
import { scratchDir } from '../../test/harness/paths.js';
import { python } from '../../test/harness/tools/pinned.js';
import { provideCache } from '../../test/support/environments.js';
import { writeFiles } from '../../test/support/files.js';
import { mlflowServer } from '../../test/support/mlflow.tools.js';
import { environmentImage, offered, operatorSettings, packageServer } from '../../test/support/packages.tools.js';
import { gitImage } from '../../test/support/source.tools.js';
import { inCluster, positive } from '../in-cluster.js';
import { median } from './meters.js';

const { rounds } = new Command('npm run bench:environment --')
  .description(
    'Times a project with no image from submission to its first line of output, under MLflow and under projectrun.',
  )
  .option('--rounds <count>', 'how often to time each, after one round of warming up', positive, 3)
  .parse()
  .opts<{ rounds: number }>();

const MARKER = 'imported';
const PROJECT = {
  MLproject: 'python_env: python_env.yaml\nentry_points: {main: {command: python -u train.py}}',
  'python_env.yaml': 'python: "3.12"\nbuild_dependencies: [pip]\ndependencies: [sympy, networkx]',
  'train.py': `import networkx, sympy\nprint("${MARKER}")`,
};

async function secondsToMarker(start: () => any) {
  const [began, program] = [performance.now(), start()];
  let took: number | undefined;
  createInterface(program.stdout).on('line', (line) => line === MARKER && (took = performance.now() - began));
  const { exitCode, stderr } = await program;
  if (exitCode !== 0 || took === undefined) throw new Error(`The run exited with ${exitCode}:\n${stderr}`);
  return took / 1000;
}

/** MLflow would have pyenv compile Python. This one has it already, which counts in MLflow's favour. */
function standInPyenv() {
  const root = writeFiles(scratchDir('pyenv'), {
    'bin/pyenv': '#!/bin/sh\ncase $1$2 in root) echo "$PYENV_ROOT" ;; install--list) echo 3.12.0 ;; esac',
  });
  mkdirSync(join(root, 'versions'));
  symlinkSync(offered[0]!.path, join(root, 'versions/3.12.0'));
  return root;
}

async function measure(namespace: Namespace) {
  const [folder, pyenv] = [writeFiles(scratchDir('project'), PROJECT), standInPyenv()];
  const tracking = { MLFLOW_TRACKING_URI: mlflowServer.url, MLFLOW_DISABLE_TELEMETRY: 'true' };
  const mlflowRun = (HOME: string) => () => {
    const PATH = `${pyenv}/bin:${process.env.PATH}`;
    const env = {
      ...tracking,
      HOME,
      PATH,
      PYENV_ROOT: pyenv,
      PIP_INDEX_URL: operatorSettings.PROJECTRUN_INDEX_URL,
      PIP_TRUSTED_HOST: new URL(packageServer.url).host,
    };
    return execa(python.bin('python'), ['-m', 'mlflow', 'run', folder], { env, extendEnv: false, reject: false });
  };
  const projectrun =
    (...args: string[]) =>
    () =>
      namespace.cli(['run', folder, ...args], { env: tracking });
  const seconds: Record<string, number[]> = {};

  // They alternate, so that a busy minute does not fall on one. Round 0 pulls the images and is not counted.
  for (let round = 0; round <= rounds; round++) {
    const [home, claim] = [scratchDir('home'), `packages-${round}`];
    await provideCache(namespace, claim);
    const contestants = {
      mlflowCold: mlflowRun(home),
      cold: projectrun('--package-cache', claim),
      mlflowWarm: mlflowRun(home),
      warm: projectrun('--package-cache', claim),
      start: projectrun('--image', pythonImage.ref),
    };
    for (const [name, start] of Object.entries(contestants)) {
      const took = await secondsToMarker(start);
      console.log(`round ${round}: ${took.toFixed(2)} s ${name}`);
      if (round > 0) (seconds[name] ??= []).push(took);
    }
  }
  return (name: string) => median(seconds[name]!);
}

await inCluster('scripts/bench/environment.ts', { level: 'node', audit: false }, async () => {
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]}`);
  const images = [pythonImage, gitImage, environmentImage].map((image) => image.push());
  await Promise.all([installApi(), mlflowServer.start(), packageServer.start(), ...images]);
  const namespace = await new Namespace(`environment-${crypto.randomUUID().slice(0, 6)}`).setUp();
  const operator = await startOperator({ namespaces: [namespace.name] });
  const of = await measure(namespace).finally(async () => {
    await operator.stop();
    namespace.close();
    await namespace.delete('Namespace', namespace.name);
  });

  console.log(`\nA run on an image that has the packages, which is a pod's own start: ${of('start').toFixed(1)} s`);
  console.log(
    '\n| Cache | `mlflow run` | `projectrun run` | Less that start | Ratio | To MLflow cold |\n| --- | --- | --- | --- | --- | --- |',
  );
  for (const [name, ours, theirs] of [
    ['Cold', of('cold'), of('mlflowCold')],
    ['Warm', of('warm'), of('mlflowWarm')],
  ] as const) {
    const net = ours - of('start');
    const cells = [theirs, ours, net].map((each) => `${each.toFixed(1)} s`);
    console.log(
      `| ${name} | ${cells.join(' | ')} | ${(net / theirs).toFixed(2)} | ${(net / of('mlflowCold')).toFixed(2)} |`,
    );
  }
});
