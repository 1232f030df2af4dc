import type { BuildSpec } from '../../api/source.js';
import { amend, create, remove, type Action } from '../../kube/actions.js';
import { isDeleting, isOwnedBy, timestamp, type ConfigMap, type Job } from '../../kube/objects.js';
import { configMaps, jobs, pods as podResource } from '../../kube/resources.js';
import type { Failure } from '../../run/diagnosis/finding.js';
import type { Plan, RunView } from '../../run/feature.js';
import { FETCHER } from '../../run/resources.js';
import { frozenCopy } from '../config-map/contents.js';
import { withinLimit } from '../deadline.js';
import { outcomeOf, whileWorking } from '../helper-outcome.js';
import { isPrepared } from '../prepared.js';
import { BUILDER, builderPod, buildJob, sharedCopyName, type Images } from './job.js';
import { loginsOf } from './logins.js';
import { buildNamed, isBuilding, type BuildFacts } from './observe.js';
import { isBuild, join, leave, sharedMetadata } from './sharing.js';

/** On a finished build's Job, for runs that come after its pod is gone. */
const DIGEST = 'projectrun.dev/image-digest';

export const STARTED_AGAIN = 'the build started again';

export function planBuild(images: Images, build: BuildSpec, view: RunView, facts: BuildFacts): Plan {
  if (view.stage === 'preparing' && !isPrepared(view.status)) {
    return { ...planRest(view), laterJob: () => buildJob(builderPod(images, build, view), [], build, view) };
  }
  if (!isBuilding(view)) return planRest(view);
  const { status, cache, now } = view;
  const since = status.build?.buildingSince ?? timestamp(now);
  const job = buildNamed(status.build?.jobName, view);
  const plan = job ? follow(job, build, view, facts) : begin(images, build, view, facts);
  const next = plan.status?.build ?? status.build;
  const buildingSince = next?.image ? undefined : since;
  const helper = job && { pods: cache.ownedBy(podResource, job.metadata.uid), container: BUILDER };
  return withinLimit(
    { ...plan, status: { build: { ...next, buildingSince } }, pods: planRest(view).pods },
    { reason: 'BuildFailed', field: 'build.timeout', timeout: build.timeout, since, now, helper },
  );
}

/** A run keeps a finished build for as long as its own Job, so that later runs can use it. Any other it leaves. */
function planRest({ run, status, stage, cache }: RunView): Plan {
  const { image, jobName } = status.build ?? {};
  const keeps = image !== undefined && stage !== 'expired' && status.reason !== 'Cancelled';
  const left = cache
    .ownedBy(jobs, run.metadata.uid)
    .filter((job) => isBuild(job) && !(keeps && job.metadata.name === jobName));
  return {
    actions: left.flatMap((job) => leave(job, run)),
    // A stop waits for these until the run has left, or as the last owner until they are gone.
    pods: left.flatMap((job) => cache.ownedBy(podResource, job.metadata.uid)),
    ...(status.build?.buildingSince && { status: { build: { ...status.build, buildingSince: undefined } } }),
  };
}

/** Names the build in status, and starts it unless another run has. */
function begin(images: Images, build: BuildSpec, view: RunView, { account, files }: BuildFacts): Plan {
  const pod = builderPod(images, build, view);
  if (!account) {
    const message = `ServiceAccount "${pod.spec.serviceAccountName ?? 'default'}", the builder's, does not exist`;
    return { hold: { reason: 'ConfigError', message }, retry: true };
  }
  const { all, used, warnings } = loginsOf(build, pod, account);
  const manifest = buildJob(pod, used, build, view);
  const { name } = manifest.metadata;
  const job = buildNamed(name, view);
  return {
    hold: { reason: 'Building', message: doing(build, name) },
    status: { build: { jobName: name, pullSecrets: build.secretRef && all } },
    warnings,
    actions: job ? join(jobs, job, view.run) : [...shareFiles(view, files), create(jobs, manifest)],
  };
}

function follow(job: Job, build: BuildSpec, view: RunView, { files }: BuildFacts): Plan {
  const hold = { reason: 'Building', message: doing(build, job.metadata.name) };
  // Only owners are woken when the Job changes or goes.
  const retry = !isOwnedBy(job, view.run.metadata.uid);
  if (isDeleting(job)) return { hold, retry };
  const joining = join(jobs, job, view.run);
  if (joining.length > 0) return { hold, actions: joining };

  const built = (digest: string, actions: Action[] = []): Plan =>
    /^sha256:[0-9a-f]{64}$/.test(digest)
      ? { status: { build: { ...view.status.build, image: `${build.repository}@${digest}` } }, actions }
      : failed({
          reason: 'BuildFailed',
          message: 'the builder reported no digest: check its image and build.podTemplate',
        });
  const { annotations } = job.metadata;
  if (annotations?.[DIGEST]) return built(annotations[DIGEST]);

  const outcome = outcomeOf(job, BUILDER, view.cache, view.now);
  switch (outcome.state) {
    case 'done':
      return built(outcome.report, [
        amend(jobs, job, { '/metadata/annotations': { ...annotations, [DIGEST]: outcome.report } }),
      ]);
    case 'failed':
      return failed(outcome.failure);
    case 'lost':
      return { hold, retry, actions: retry ? [] : remove(jobs, job) };
    case 'working': {
      const { wakeAt, eviction } = outcome;
      const warnings = eviction === undefined ? undefined : [`${STARTED_AGAIN}: ${eviction}`];
      return { hold: whileWorking(hold, outcome), warnings, wakeAt, retry, actions: shareFiles(view, files) };
    }
  }
}

function doing({ repository }: BuildSpec, jobName: string): string {
  return `building ${repository} in Job "${jobName}"`;
}

function failed({ message, culprit }: Failure): Plan {
  return { failure: { reason: culprit?.container === FETCHER ? 'SourceFailed' : 'BuildFailed', message, culprit } };
}

function shareFiles({ run, status, cache }: RunView, files: ConfigMap | undefined): Action[] {
  if (!status.source?.digest) return [];
  const metadata = sharedMetadata(run, sharedCopyName(status.source.digest));
  const shared = cache.get(configMaps, metadata);
  if (shared) return isBuild(shared) ? join(configMaps, shared, run) : [];
  return files ? [create(configMaps, frozenCopy(files, metadata))] : [];
}
