import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { PRIVATE_REGISTRY } from '../harness/addresses.js';
import { pythonImage } from '../harness/images.js';
import type { Namespace } from '../harness/namespace.js';
import { ROOT, scratchDir } from '../harness/paths.js';
import { python } from '../harness/tools/pinned.js';
import { mlflowServer } from './mlflow.tools.js';
import { git } from './source.tools.js';

export function replaceIn(file: string, before: string | RegExp, after: string) {
  const text = readFileSync(file, 'utf8');
  const changed = text.replace(before, after);
  if (changed === text) throw new Error(`${file} does not hold ${before}`);
  writeFileSync(file, changed);
}

/** A copy of examples/mlflow-project with this cluster's names in it, and a user who is logged in to the registry. */
export async function prepareExample(namespace: Namespace) {
  const folder = scratchDir('mlflow-project');
  const repository = `${PRIVATE_REGISTRY.host}/${namespace.name}`;
  cpSync(join(ROOT, 'examples/mlflow-project'), folder, { recursive: true });
  replaceIn(join(folder, 'MLproject'), /ghcr\.io\S+/, pythonImage.ref);
  replaceIn(join(folder, 'kubernetes_config.json'), 'registry.example/diabetes', repository);
  replaceIn(join(folder, 'kubernetes_job_template.yaml'), 'namespace: default', `namespace: ${namespace.name}`);

  const { host, username, password } = PRIVATE_REGISTRY;
  const login = JSON.stringify({ auths: { [host]: { auth: btoa(`${username}:${password}`) } } });
  const dockerConfig = scratchDir('docker-config');
  writeFileSync(join(dockerConfig, 'config.json'), login);
  await namespace.create({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'registry' },
    type: 'kubernetes.io/dockerconfigjson',
    stringData: { '.dockerconfigjson': login },
  });

  const env = {
    PATH: [...git.binDirs, process.env.PATH].join(delimiter),
    KUBECONFIG: namespace.kubeconfig,
    DOCKER_CONFIG: dockerConfig,
    MLFLOW_TRACKING_URI: mlflowServer.url,
    MLFLOW_DISABLE_TELEMETRY: 'true',
  };
  const options = { cwd: folder, env };
  return {
    folder,
    repository,
    mlflowRun: (args: string[]) => execa(python.bin('python'), ['-m', 'mlflow', 'run', ...args], options),
    projectrunRun: (args: string[]) => namespace.cli(['run', ...args], options),
  };
}

/** What both commands are given. */
export const AS_IN_MLFLOW = [
  '.',
  '--backend',
  'kubernetes',
  '--backend-config',
  'kubernetes_config.json',
  '--build-image',
];
