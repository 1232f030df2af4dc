import { BUSYBOX } from './addresses.js';
import { sha256 } from './digest.js';

export const projectRun = (name: string, spec: object, metadata: object = {}): any => ({
  apiVersion: 'projectrun.dev/v1alpha1',
  kind: 'ProjectRun',
  metadata: { name, ...metadata },
  spec,
});

/** A busybox shell script. As process 1 the shell ignores SIGTERM, hence the short grace period. */
export const shellRun = (name: string, script: string, spec: object = {}, metadata: object = {}) =>
  projectRun(
    name,
    {
      image: BUSYBOX,
      command: ['sh', '-c', script],
      jobTemplate: {
        spec: { template: { spec: { terminationGracePeriodSeconds: 1, containers: [{ name: 'main' }] } } },
      },
      ...spec,
    },
    metadata,
  );

/** The label that a run's children carry, worked out here as the docs tell users to. */
export const runLabel = (name: string) => ({
  'projectrun.dev/run': name.length > 63 ? `${name.slice(0, 54)}-${sha256(name).slice(0, 8)}` : name,
});

export const condition = (object: any, type: string) =>
  object?.status?.conditions?.find((entry: any) => entry.type === type);
