import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { commands } from '../../src/cli/commands.js';
import { EXIT } from '../../src/cli/output.js';
import { apiRequestCounter, createRegistry } from '../../src/operator/server.js';
import { ROOT } from '../harness/paths.js';
import { offlineManager } from './manager.js';
import { wordsGivenBy } from './reasons.js';

/** The folders of `src` that write status. The metrics and the command line only repeat what these say. */
const STATUS_WRITERS = ['kube', 'workload', 'kinds', 'features'];

const read = (...path: string[]) => readFileSync(join(ROOT, ...path), 'utf8');

const textOf = (folder: string, extension: string) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith(extension))
    .map((file) => read(folder, file))
    .join('\n');

const flags = () =>
  commands
    .map((make) => make())
    .flatMap((command) =>
      command.options.flatMap(({ short, long, envVar, defaultValue, description }) => {
        const names = [short, long, envVar].flatMap((name) => (name ? `flag ${command.name()} ${name}` : []));
        // A number or duration that is applied after parsing is known by the help alone.
        const value = defaultValue ?? /\(default: (\d\w*)\)/.exec(description)?.[1];
        return value === undefined ? names : [...names, `default ${command.name()} ${long} ${JSON.stringify(value)}`];
      }),
    );

function helmValues(schema: any, defaults: any, prefix = ''): string[] {
  return Object.entries<any>(schema.properties ?? {}).flatMap(([name, field]) => {
    const [path, value] = [prefix + name, defaults?.[name]];
    // The image's tag moves with each release.
    const isKept = value !== undefined && typeof value !== 'object' && path !== 'image';
    const own = [`helm ${path} ${field.type}`, ...(isKept ? [`default helm ${path} ${JSON.stringify(value)}`] : [])];
    return [...own, ...helmValues(field, value, `${path}.`)];
  });
}

const alerts = (): string[] =>
  parse(read('manifests/monitoring/alerts/rules.yaml')).spec.groups.flatMap(({ rules }: any) =>
    rules.flatMap(({ alert }: any) => (alert ? `alert ${alert}` : [])),
  );

/** With them, the conditions and states that the manual quotes. */
function reasons(manual: string) {
  return STATUS_WRITERS.flatMap((folder) => wordsGivenBy(textOf(`src/${folder}`, '.ts')))
    .filter((word) => manual.includes(`\`${word}\``))
    .map((word) => `reason ${word}`);
}

/** Those that belong to no flag, such as the ones that pods get. */
function variables(source: string, manual: string) {
  return [...source.matchAll(/\b(?:PROJECTRUN|BUILD)_[A-Z_]+/g)]
    .filter(([name]) => manual.includes(name))
    .map(([name]) => `variable ${name}`);
}

const metrics = () =>
  createRegistry([...offlineManager().metrics, apiRequestCounter()], () => true)
    .getMetricsAsArray()
    .flatMap(({ name, type, labelNames }: any) => [type, ...labelNames].map((part) => `metric ${name} ${part}`));

/** The names outside the CRDs that users' programs and stored objects depend on, one a line. */
export function currentSurface() {
  const source = textOf('src', '.ts');
  const manual = textOf('docs', '.md');
  const surface = [
    ...flags(),
    ...helmValues(JSON.parse(read('manifests/chart/values.schema.json')), parse(read('manifests/chart/values.yaml'))),
    ...metrics(),
    ...alerts(),
    ...Object.entries(EXIT).map(([meaning, status]) => `exit ${meaning} ${status}`),
    // Labels, annotations, finalizers and MLflow tags.
    ...[...source.matchAll(/projectrun\.dev\/[a-z-]*[a-z](?![a-z-])/g)].map(([key]) => `key ${key}`),
    ...variables(source, manual),
    ...reasons(manual),
  ];
  return [...new Set(surface)].sort();
}
