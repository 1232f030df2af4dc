import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { commands } from '../../src/cli/commands.js';
import { EXIT } from '../../src/cli/errors.js';
import { createMetrics } from '../../src/operator/metrics.js';
import { ROOT } from '../harness/paths.js';

const textOf = (folder: string, extension: string) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith(extension))
    .map((file) => readFileSync(join(ROOT, folder, file), 'utf8'))
    .join('\n');

const flags = () =>
  commands
    .map((make) => make())
    .flatMap((command) =>
      command.options.flatMap(({ short, long, envVar }) =>
        [short, long, envVar].flatMap((name) => (name ? `flag ${command.name()} ${name}` : [])),
      ),
    );

const metrics = () =>
  createMetrics({ runs: () => [], queueDepths: () => ({}), isLeader: () => true })
    .registry.getMetricsAsArray()
    .flatMap(({ name, type, labelNames }: any) => [type, ...labelNames].map((part) => `metric ${name} ${part}`));

/** The names outside the CRDs that users' programs and stored objects depend on, one a line. */
export function currentSurface() {
  const [source, manual] = [textOf('src', '.ts'), textOf('docs', '.md')];
  const words = [...source.matchAll(/'((?:OOM)?[A-Z][a-z][A-Za-z]*)'/g)].map(([, word]) => word);
  const surface = [
    ...flags(),
    ...metrics(),
    ...Object.entries(EXIT).map(([meaning, status]) => `exit ${meaning} ${status}`),
    // Labels, annotations, finalizers and MLflow tags.
    ...[...source.matchAll(/projectrun\.dev\/[a-z-]*[a-z](?![a-z-])/g)].map(([key]) => `key ${key}`),
    // Reasons and conditions, with whatever else both the source and the manual quote.
    ...words.filter((word) => manual.includes(`\`${word}\``)).map((word) => `word ${word}`),
  ];
  return [...new Set(surface)].sort();
}
