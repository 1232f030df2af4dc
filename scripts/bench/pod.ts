import { sha256 } from '../../test/harness/digest.js';
import { CONTAINER, type Track } from './track.js';

/** Leaves the pod that a Job would have left, with the labels and status that a real one has. */
export async function leavePod(
  { plane: { api } }: Track,
  job: any,
  podName: string = job.name,
  { node = 'node-1', isRunning = false } = {},
) {
  const { name, namespace, uid } = job;
  const time = new Date().toISOString();
  const ofJob = { 'controller-uid': uid, 'job-name': name };
  const prefixed = Object.entries(ofJob).map(([key, value]) => [`batch.kubernetes.io/${key}`, value]);
  const metadata = {
    name: podName,
    namespace,
    labels: { ...job.labels, ...ofJob, ...Object.fromEntries(prefixed) },
    ownerReferences: [{ apiVersion: 'batch/v1', kind: 'Job', name, uid, controller: true }],
  };
  const spec = {
    containers: [{ name: 'main', ...CONTAINER }],
    restartPolicy: 'Never',
    nodeName: node,
  };
  await api.create({ apiVersion: 'v1', kind: 'Pod', metadata, spec });

  const containerID = `containerd://${sha256(uid)}`;
  const conditions = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];
  const main = {
    name: 'main',
    containerID,
    image: CONTAINER.image,
    imageID: `${CONTAINER.image}@sha256:${sha256(CONTAINER.image)}`,
    state: isRunning
      ? { running: { startedAt: time } }
      : { terminated: { containerID, exitCode: 0, reason: 'Completed', startedAt: time, finishedAt: time } },
  };
  const status = {
    phase: isRunning ? 'Running' : 'Succeeded',
    startTime: time,
    hostIP: '10.0.0.1',
    podIP: '10.1.0.1',
    conditions: conditions.map((type) => ({ type, status: 'False', reason: 'PodCompleted', lastTransitionTime: time })),
    containerStatuses: [main],
  };
  await api.request(
    'PATCH',
    api.path('Pod', `${podName}/status`, namespace),
    { status },
    'application/merge-patch+json',
  );
}
