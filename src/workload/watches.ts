import { watchLabelled } from '../controller/children.js';
import type { Container, Job, Pod } from '../kube/objects.js';
import { jobs, pods } from '../kube/resources.js';
import { limitsDisk } from './diagnosis/success.js';

// The caches keep only what decisions read: specs are most of a Job or a pod.

function trimJob({ metadata, spec, status }: Job): Job {
  const { suspend, backoffLimit, completions, parallelism, completionMode, activeDeadlineSeconds } = spec;
  return {
    metadata,
    status,
    spec: { suspend, backoffLimit, completions, parallelism, completionMode, activeDeadlineSeconds },
  };
}

function trimPod({ metadata, spec, status }: Pod, before?: Pod): Pod {
  // The kubelet's confirmation of a deletion overwrites the time at which it began.
  if (before?.metadata.deletionGracePeriodSeconds && metadata.deletionGracePeriodSeconds === 0) {
    metadata.deletionTimestamp = before.metadata.deletionTimestamp;
    metadata.deletionGracePeriodSeconds = before.metadata.deletionGracePeriodSeconds;
  }
  const brief = ({ name, image, resources, restartPolicy, livenessProbe, startupProbe }: Container): Container => ({
    name,
    image,
    resources,
    restartPolicy,
    ...(livenessProbe && { livenessProbe: {} }),
    ...(startupProbe && { startupProbe: {} }),
  });
  const { nodeName, restartPolicy, schedulingGates, containers, initContainers } = spec;
  const claims = spec.volumes?.filter((volume) => volume.persistentVolumeClaim) ?? [];
  const volumes = [...claims, ...(spec.volumes?.filter(limitsDisk) ?? [])];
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
      ...(volumes.length > 0 && { volumes }),
      // A viewer follows a claim to its node.
      ...(claims.length > 0 && { tolerations: spec.tolerations }),
    },
  };
}

export const jobWatch = watchLabelled(jobs, trimJob);
export const podWatch = watchLabelled(pods, trimPod);
