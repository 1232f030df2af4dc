import { admin } from '../harness/index.js';

const size = { storage: '1Gi' };
const accessModes = ['ReadWriteOnce'];

/** A claim that stays unbound until `provideVolume` is called for it. */
export const claim = (name) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name },
  spec: { accessModes, storageClassName: '', resources: { requests: size } },
});

/** Makes a volume for one claim, as a provisioner would. It goes with the namespace. */
export async function provideVolume(ns, claimName) {
  const { metadata } = await admin().get('Namespace', ns.name);
  const name = `${ns.name}-${claimName}`;
  await admin().create({
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name, ownerReferences: [{ apiVersion: 'v1', kind: 'Namespace', name: ns.name, uid: metadata.uid }] },
    spec: {
      accessModes: [...accessModes, 'ReadWriteMany'],
      capacity: size,
      claimRef: { namespace: ns.name, name: claimName },
      hostPath: { path: `/var/lib/kubelet/test-volumes/${name}`, type: 'DirectoryOrCreate' },
    },
  });
}

/** The part of a run's spec that gives it this pod spec. */
export const withPod = (spec, jobSpec = {}) => ({
  jobTemplate: {
    spec: {
      ...jobSpec,
      template: { spec: { terminationGracePeriodSeconds: 1, containers: [{ name: 'main' }], ...spec } },
    },
  },
});

/** The part of a run's spec that mounts a volume at /data. */
export const withVolume = (source, mount = {}) =>
  withPod({
    volumes: [{ name: 'data', ...source }],
    containers: [{ name: 'main', volumeMounts: [{ name: 'data', mountPath: '/data', ...mount }] }],
  });
