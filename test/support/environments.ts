import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Namespace, projectRun } from '../harness/index.js';
import { claim, provideVolume } from './claims.js';
import type { Files } from './files.js';
import { packages, packageServer } from './packages.tools.js';
import { configMap, packed } from './source-objects.js';

export const PASSWORD = 's3cr3t p@ss"word';

/** Prints Python's version, and that of each module. */
export const showVersions = (...modules: string[]) => [
  'python',
  '-c',
  `import sys; print("%d.%d" % sys.version_info[:2], *(name + "=" + __import__(name).__version__ for name in sys.argv[1:]))`,
  ...modules,
];

/** Creates a run of these files, which has no image unless `spec` gives one. */
export async function runFiles(ns: Namespace, name: string, files: Files, spec: object) {
  await ns.create(configMap(name, {}, await packed(files)));
  return ns.create(projectRun(name, { source: { configMap: { name } }, ...spec }));
}

/** The package server under a name, by which its requests can be told from others. */
export function serverAs(stem: string) {
  const name = `${stem}-${crypto.randomUUID().slice(0, 8)}`;
  const url = `${packageServer.url}/as/${name}`;
  return {
    url,
    mirrors: { indexUrl: `${url}/pypi/simple`, condaUrl: `${url}/conda` },
    /** The packages that were downloaded. */
    async downloads(): Promise<string[]> {
      const requests: any = await (await fetch(`${packageServer.url}/requests/${name}`)).json();
      return requests.filter((request: string) => /^GET .*\.(whl|conda|bz2)$/.test(request));
    },
    /** Adds alpha 2.1 to its indexes. */
    publish: () => fetch(`${packageServer.url}/publish/${name}`, { method: 'POST' }),
  };
}

/** A claim that any user can write to. A provisioner's would get that from the resolving pod's fsGroup, which a hostPath ignores. */
export async function provideCache(ns: Namespace, name: string) {
  const path = `/var/lib/kubelet/test-volumes/${ns.name}-${name}`;
  mkdirSync(path, { recursive: true });
  chmodSync(path, 0o777);
  await Promise.all([ns.create(claim(name)), provideVolume(ns, name)]);
}

export const hashOf = (wheel: string) =>
  createHash('sha256')
    .update(readFileSync(join(packages.path, 'pypi', `${wheel}-py3-none-any.whl`)))
    .digest('hex');

export const PACKAGE = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n';
