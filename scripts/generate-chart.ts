import { readFileSync, readdirSync } from 'node:fs';
import { basename } from 'node:path';

const root = new URL('../', import.meta.url);
const folders = ['base', 'operator', 'namespace-access', 'user-roles', 'monitoring'];
const notForTheChart = ['kustomization.yaml', 'namespace.yaml'];

/**
 * The chart's copies of the Kustomize install, by path: Helm reads nothing outside a chart, and npm packs no symbolic link.
 * `generated` holds the files that are being made beside these, the CRDs and the roles among them.
 */
export function chartFiles(generated: Record<string, string>): Record<string, string> {
  const written = folders.flatMap((folder) =>
    readdirSync(new URL(`manifests/${folder}`, root), { recursive: true, encoding: 'utf8' }).map(
      (file) => `manifests/${folder}/${file}`,
    ),
  );
  const sources = [...written, ...Object.keys(generated)].filter(
    (path) => /^(crds|manifests)\/.*\.(yaml|json)$/.test(path) && !notForTheChart.includes(basename(path)),
  );
  return Object.fromEntries(
    sources.map((path) => [
      `manifests/chart/generated/${path.replace(/^manifests\//, '')}`,
      generated[path] ?? readFileSync(new URL(path, root), 'utf8'),
    ]),
  );
}
