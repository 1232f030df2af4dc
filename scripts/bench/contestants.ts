import { join } from 'node:path';
import type { ControlPlane } from '../../test/harness/cluster/control-plane.js';
import { CLI } from '../../test/harness/paths.js';
import { kubectl } from '../../test/harness/programs.js';

export interface Contestant {
  apiVersion: string;
  kind: string;
  install: (plane: ControlPlane) => Promise<unknown>;
  /** Arguments of `node`. */
  args: (plane: ControlPlane, port: number) => string[];
}

const anything = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };

const projectRuns = {
  apiVersion: 'projectrun.dev/v1alpha1',
  kind: 'ProjectRun',
  install: ({ kubeconfig }: ControlPlane) => kubectl(['apply', '--kubeconfig', kubeconfig, '-k', 'crds']),
};

const script =
  (file: string) =>
  ({ dir }: ControlPlane) => [join(import.meta.dirname, file), join(dir, 'credentials.json')];

export const contestants = {
  floor: {
    apiVersion: 'floor.test/v1',
    kind: 'Run',
    install: ({ api }) =>
      api.create({
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: 'runs.floor.test' },
        spec: {
          group: 'floor.test',
          names: { kind: 'Run', plural: 'runs' },
          scope: 'Namespaced',
          versions: [{ name: 'v1', served: true, storage: true, schema: anything, subresources: { status: {} } }],
        },
      }),
    args: script('floor.mjs'),
  },
  replay: { ...projectRuns, args: script('replay.mjs') },
  operator: {
    ...projectRuns,
    args: ({ kubeconfig }, port) => [
      CLI,
      'operator',
      '--kubeconfig',
      kubeconfig,
      '--http-host',
      '127.0.0.1',
      '--http-port',
      String(port),
    ],
  },
} satisfies Record<string, Contestant>;
