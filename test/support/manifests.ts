import { join } from 'node:path';
import { execa } from 'execa';
import { parseAllDocuments } from 'yaml';
import { ROOT, kubectl } from '../harness/index.js';
import { flux as fluxTool, helm as helmTool, prometheus } from './gitops.tools.js';

export const CHART = join(ROOT, 'manifests/chart');

export const parseObjects = (text: string): any[] =>
  parseAllDocuments(text, { version: '1.1' })
    .map((document) => document.toJS())
    .filter(Boolean);

/** Objects under `Kind namespace/name`, so that two installs compare whatever their order. */
export const byIdentity = (objects: any[]) =>
  Object.fromEntries(objects.map((o) => [`${o.kind} ${o.metadata.namespace ?? ''}/${o.metadata.name}`, o]));

export async function kustomize(folder: string) {
  return parseObjects((await kubectl(['kustomize', join(ROOT, folder)])).stdout);
}

export const helm = (args: string[], kubeconfig = '/dev/null') =>
  execa(helmTool.bin('helm'), ['--kubeconfig', kubeconfig, ...args], { reject: false });

export const flux = (args: string[]) => execa(fluxTool.bin('flux'), ['--kubeconfig', '/dev/null', ...args]);

export async function renderChart(values: object = {}, namespace = 'projectrun-system') {
  const result = await helm(['template', 'projectrun', CHART, '-n', namespace, '--set-json', JSON.stringify(values)]);
  if (result.failed) throw new Error(result.stderr);
  return parseObjects(result.stdout);
}

export const promtool = (args: string[], input?: string) =>
  execa(prometheus.bin('promtool'), args, { input, all: true, reject: false });
