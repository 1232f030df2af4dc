import { ROLE_LABEL } from '../../api/labels.js';
import type { GitSpec } from '../../api/source.js';
import { create, remove } from '../../kube/actions.js';
import { isDeleting, isOwnedBy, timestamp, type Job } from '../../kube/objects.js';
import { jobs, pods as podResource } from '../../kube/resources.js';
import { childName } from '../../run/children.js';
import type { Plan, RunView } from '../../run/feature.js';
import { FETCHER } from '../../run/resources.js';
import { withinLimit } from '../deadline.js';
import { outcomeOf, whileWorking } from '../helper-outcome.js';
import { prepared, sourceFailed } from '../prepared.js';
import { PREPARE, prepareJob, revisionOf } from './prepare-job.js';
import { parseReport } from './report.js';

export function isResolving({ stage, status }: RunView): boolean {
  return stage === 'preparing' && !status.source?.commit;
}

export function ownPrepareJob({ run, cache }: RunView): Job | undefined {
  const job = cache.get(jobs, { namespace: run.metadata.namespace, name: childName(run, PREPARE) });
  return job && isOwnedBy(job, run.metadata.uid) ? job : undefined;
}

/** Holds the run until its commit is stored. The prepare Job goes as soon as it has no more to tell. */
export function planGit(image: string, git: GitSpec, view: RunView, mlproject: Buffer | undefined): Plan {
  const { run, status, cache, now } = view;
  const job = ownPrepareJob(view);
  const pods = cache
    .ownedBy(podResource, run.metadata.uid)
    .filter(({ metadata }) => metadata.labels?.[ROLE_LABEL] === PREPARE);
  if (!isResolving(view)) {
    const unresolved = !status.source?.commit && { status: { source: undefined } };
    return { ...unresolved, actions: job && remove(jobs, job), pods };
  }
  const since = status.source?.preparingSince ?? timestamp(now);
  const plan = { status: { source: { preparingSince: since } }, pods, ...resolve(image, git, view, job, mlproject) };
  const helper = { pods, container: FETCHER };
  return withinLimit(plan, {
    reason: 'SourceFailed',
    field: 'source.git.timeout',
    timeout: git.timeout,
    since,
    now,
    helper,
  });
}

function resolve(
  image: string,
  git: GitSpec,
  view: RunView,
  job: Job | undefined,
  mlproject: Buffer | undefined,
): Plan {
  const hold = { reason: 'Preparing', message: `fetching ${revisionOf(git)} of ${git.url}` };
  if (!job) return { hold, actions: [create(jobs, prepareJob(image, git, view))] };
  if (isDeleting(job)) return { hold };

  const outcome = outcomeOf(job, FETCHER, view.cache, view.now);
  switch (outcome.state) {
    case 'lost':
      return { hold, actions: remove(jobs, job) };
    case 'failed':
      return sourceFailed(outcome.failure.message, outcome.failure.culprit);
    case 'working':
      return { hold: whileWorking(hold, outcome), wakeAt: outcome.wakeAt };
    case 'done': {
      const report = parseReport(outcome.report);
      if (!report) return sourceFailed('the pod that fetched the source reported no commit: check --git-image');
      const branch = report.branch && revisionOf(git).replace(/^(refs\/)?heads\//, '');
      if (!report.mlprojectHash || mlproject) return prepared({ commit: report.commit, branch }, mlproject, view);
      return {
        hold: { ...hold, message: `reading the MLproject from the log of pod "${outcome.pod.metadata.name}"` },
        retry: true,
      };
    }
  }
}
