import type { JobTemplate } from './template-schema.js';

// What belongs to the API server, to the Job controller or to us. Dropping it lets `kubectl get job -o yaml` be pasted.

const METADATA = [
  ...['name', 'generateName', 'namespace', 'uid', 'resourceVersion', 'generation', 'creationTimestamp', 'selfLink'],
  ...['deletionTimestamp', 'deletionGracePeriodSeconds', 'ownerReferences', 'finalizers', 'managedFields'],
];
const JOB_SPEC = ['selector', 'manualSelector', 'suspend'];
const KEY =
  /^(controller-uid|job-name|(batch\.kubernetes\.io|projectrun\.dev)\/.*|kubectl\.kubernetes\.io\/last-applied-configuration)$/;

type Fields = Record<string, unknown>;

/** Returns a copy without the reserved fields, and their paths, a line for each place. */
export function withoutReserved(template: JobTemplate): { kept: JobTemplate; dropped: string[] } {
  const dropped: string[] = [];
  const omit = <T extends Fields>(fields: T, path: string, isReserved: (key: string) => boolean): T => {
    const keys = Object.keys(fields).filter(isReserved);
    if (keys.length > 0) dropped.push(keys.map((key) => path + key).join(', '));
    return Object.fromEntries(Object.entries(fields).filter(([key]) => !isReserved(key))) as T;
  };
  const metadataOf = (metadata: JobTemplate['metadata'] = {}, path: string): JobTemplate['metadata'] => ({
    ...omit(metadata, path, (key) => METADATA.includes(key)),
    labels: metadata.labels && omit(metadata.labels, `${path}labels.`, (key) => KEY.test(key)),
    annotations: metadata.annotations && omit(metadata.annotations, `${path}annotations.`, (key) => KEY.test(key)),
  });
  const { metadata: { namespace, ...metadata } = {}, spec = {} } = template;
  const kept = {
    ...omit(template, '', (key) => key === 'status'),
    metadata: metadataOf(metadata, 'metadata.'),
    spec: {
      ...omit(spec, 'spec.', (key) => JOB_SPEC.includes(key)),
      template: { ...spec.template, metadata: metadataOf(spec.template?.metadata, 'spec.template.metadata.') },
    },
  };
  return { kept, dropped };
}
