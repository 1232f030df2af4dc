import { projectRuns, runTemplates } from '../api/kinds.js';
import { RUN_UID_LABEL } from '../api/labels.js';
import type { Watch } from '../kube/cache.js';
import { claimKey, type Container, type Job, type Pod } from '../kube/objects.js';
import { jobs, pods } from '../kube/resources.js';
import { watchChildren } from './children.js';

// The caches keep only what decisions read: specs are most of a Job or a pod.

function trimJob({ metadata, spec, status }: Job, whole: Job): Job {
  const first = whole.metadata.managedFields?.[0];
  metadata.managedFields = first && [{ operation: first.operation }];
  const { suspend, backoffLimit, completions, parallelism, completionMode, activeDeadlineSeconds } = spec;
  return {
    metadata,
    status,
    spec: { suspend, backoffLimit, completions, parallelism, completionMode, activeDeadlineSeconds },
  };
}

function trimPod({ metadata, spec, status }: Pod, _whole: Pod, before?: Pod): Pod {
  // The kubelet's confirmation of a deletion overwrites the time at which it began.
  if (before?.metadata.deletionGracePeriodSeconds && metadata.deletionGracePeriodSeconds === 0) {
    metadata.deletionTimestamp = before.metadata.deletionTimestamp;
    metadata.deletionGracePeriodSeconds = before.metadata.deletionGracePeriodSeconds;
  }
  const brief = ({ name, image, resources, restartPolicy }: Container): Container => ({
    name,
    image,
    resources,
    restartPolicy,
  });
  const { nodeName, restartPolicy, schedulingGates, containers, initContainers } = spec;
  const claims = spec.volumes?.filter((volume) => volume.persistentVolumeClaim) ?? [];
  return {
    metadata,
    status,
    spec: {
      nodeName,
      restartPolicy,
      schedulingGates,
      terminationGracePeriodSeconds: spec.terminationGracePeriodSeconds,
      containers: containers.map(brief),
      initContainers: initContainers?.map(brief),
      // A viewer follows a claim to its node.
      ...(claims.length > 0 && { volumes: claims, tolerations: spec.tolerations }),
    },
  };
}

/** The label finds the pods that a deleted Job left behind. */
function keysOf({ metadata, spec }: Pod): string[] {
  const claims = spec.volumes?.flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? []) ?? [];
  const runUid = metadata.labels?.[RUN_UID_LABEL];
  return [...(runUid ? [runUid] : []), ...claims.map((claim) => claimKey(metadata.namespace, claim))];
}

export const runWatches: Watch[] = [
  { resource: projectRuns },
  { resource: runTemplates },
  watchChildren(jobs, trimJob),
  { ...watchChildren(pods, trimPod), alsoOwnedBy: keysOf },
];
