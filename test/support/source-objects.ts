import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { create } from 'tar';
import { ROOT, scratchDir } from '../harness/paths.js';
import { writeFiles, type Files } from './files.js';

export const BUILDS = { 'projectrun.dev/role': 'build' };

export const secret = (name: string, stringData: object) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  stringData,
});

export const configMap = (name: string, data: object, binaryData?: object) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data,
  binaryData,
});

/** A Job template with these settings of the pod and of the main container. */
export const withPod = (pod: object, main: object = {}) => ({
  jobTemplate: {
    spec: { template: { spec: { terminationGracePeriodSeconds: 1, containers: [{ name: 'main', ...main }], ...pod } } },
  },
});

/** The `binaryData` of a ConfigMap that holds these files as `tar -czf project.tar.gz .` packs them. */
export async function packed(files: Files) {
  const cwd = scratchDir('packed');
  writeFiles(cwd, files);
  return { 'project.tar.gz': (await buffer(create({ cwd, gzip: true }, ['.']))).toString('base64') };
}

export const example = (path: string) => readFile(join(ROOT, 'examples/source', path), 'utf8');

export const exampleProject = async () => ({
  'project/MLproject': await example('project/MLproject'),
  'project/train.sh': await example('project/train.sh'),
});
