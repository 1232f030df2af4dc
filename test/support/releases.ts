import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { ROOT } from '../harness/paths.js';
import { parseObjects } from './manifests.js';
import { currentSurface } from './surface.js';

const FOLDER = join(ROOT, 'test/releases/fixtures');

export const currentCrds = () =>
  readdirSync(join(ROOT, 'crds'))
    .flatMap((file) => parseObjects(readFileSync(join(ROOT, 'crds', file), 'utf8')))
    .filter(({ kind }) => kind === 'CustomResourceDefinition');

/** The CRDs and other names of each released version, and objects and a running run's Job as its operator stored them. */
export const releases = () =>
  readdirSync(FOLDER).map((version) => {
    const read = (name: string): any[] => JSON.parse(readFileSync(join(FOLDER, version, name), 'utf8'));
    return {
      version,
      crds: read('crds.json'),
      objects: read('objects.json'),
      jobs: read('jobs.json'),
      surface: read('surface.json'),
    };
  });

/** Records the package's version. The folders of earlier versions are never touched. */
export function saveRelease(objects: object[], jobs: object[]) {
  const folder = join(FOLDER, manifest.version);
  mkdirSync(folder, { recursive: true });
  const withoutProse = (key: string, value: unknown) =>
    key === 'description' && typeof value === 'string' ? undefined : value;
  writeFileSync(join(folder, 'crds.json'), `${JSON.stringify(currentCrds(), withoutProse, 2)}\n`);
  writeFileSync(join(folder, 'surface.json'), `${JSON.stringify(currentSurface(), null, 2)}\n`);
  writeFileSync(join(folder, 'objects.json'), `${JSON.stringify(objects, null, 2)}\n`);
  writeFileSync(join(folder, 'jobs.json'), `${JSON.stringify(jobs, null, 2)}\n`);
}
