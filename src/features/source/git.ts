import { ROLE_LABEL } from '../../api/labels.js';
import type { GitSpec } from '../../api/source.js';
import { childName } from '../../controller/children.js';
import type { Feature, Plan, RunState } from '../../kinds/run/feature.js';
import { create, remove } from '../../kube/actions.js';
import { hasStatus } from '../../kube/errors.js';
import { isDeleting, isOwnedBy, timestamp, type Job } from '../../kube/objects.js';
import { jobs, pods as podResource } from '../../kube/resources.js';
import { mergeEnv } from '../../workload/env.js';
import { helperStateOf, whileWorking } from '../../workload/helper-job.js';
import { FETCHER } from '../../workload/pod.js';
import { addWorkspace, explainFetchFailure, fetchingUser, projectDir } from './fetcher.js';
import { gitFetcher, parseReport, PREPARE, prepareJob, readMlprojectFromLog, revisionOf } from './git-fetch.js';
import { prepared, sourceFailed, withinLimit } from './prepared.js';

/** `source.git`: one pod resolves the revision, and each of the run's pods then fetches that commit. */
export function gitFeature(image: string): Feature<Buffer | undefined> {
  return {
    name: 'Git',
    appliesTo: ({ spec }) => spec.source?.git !== undefined,

    async observe(state, client) {
      const job = isResolving(state) ? ownPrepareJob(state) : undefined;
      const helperState = job && helperStateOf(job, FETCHER, state.cache, state.now);
      if (helperState?.state !== 'done') return undefined;
      const hash = parseReport(helperState.report)?.mlprojectHash;
      // A log out of reach must not keep the plan, and its time limit, from running.
      return hash ? readMlprojectFromLog(client, helperState.pod, hash).catch(unlessForbidden) : undefined;
    },

    plan: (state, mlproject) => (state.spec.source?.git ? planGit(image, state.spec.source.git, state, mlproject) : {}),

    mutateJob(draft, { spec, status }) {
      const git = spec.source?.git;
      if (!git) return;
      const commit = status.source?.commit ?? '{the resolved commit}';
      draft.main.env = mergeEnv([{ name: 'PROJECTRUN_SOURCE_COMMIT', value: commit }], draft.main.env);
      if (!spec.build)
        addWorkspace(draft, gitFetcher(image, git, commit, fetchingUser(draft)), projectDir(git.subPath));
    },

    explainFailure: explainFetchFailure,
  };
}

function unlessForbidden(error: unknown): undefined {
  if (hasStatus(error, 403)) throw error;
}

function isResolving({ stage, status }: RunState): boolean {
  return stage === 'preparing' && !status.source?.commit;
}

function ownPrepareJob({ run, cache }: RunState): Job | undefined {
  const job = cache.get(jobs, { namespace: run.metadata.namespace, name: childName(run, PREPARE) });
  return job && isOwnedBy(job, run.metadata.uid) ? job : undefined;
}

/** Keeps the run waiting until its commit is stored, and then deletes the prepare Job. */
function planGit(image: string, git: GitSpec, state: RunState, mlproject: Buffer | undefined): Plan {
  const { run, status, cache, now } = state;
  const job = ownPrepareJob(state);
  const pods = cache
    .ownedBy(podResource, run.metadata.uid)
    .filter(({ metadata }) => metadata.labels?.[ROLE_LABEL] === PREPARE);
  if (!isResolving(state)) {
    const unresolved = !status.source?.commit && { status: { source: undefined } };
    return { ...unresolved, actions: job && remove(jobs, job), pods };
  }
  const since = status.source?.preparingSince ?? timestamp(now);
  const plan = { status: { source: { preparingSince: since } }, pods, ...resolve(image, git, state, job, mlproject) };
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
  state: RunState,
  job: Job | undefined,
  mlproject: Buffer | undefined,
): Plan {
  const waitingFor = { reason: 'Preparing', message: `fetching ${revisionOf(git)} of ${git.url}` };
  if (!job) return { waitingFor, actions: [create(jobs, prepareJob(image, git, state))] };
  if (isDeleting(job)) return { waitingFor };

  const helperState = helperStateOf(job, FETCHER, state.cache, state.now);
  switch (helperState.state) {
    case 'lost':
      return { waitingFor, actions: remove(jobs, job) };
    case 'failed':
      return sourceFailed(helperState.failure.message, helperState.failure.culprit);
    case 'working':
      return { waitingFor: whileWorking(waitingFor, helperState), wakeAt: helperState.wakeAt };
    case 'done': {
      const report = parseReport(helperState.report);
      if (!report) return sourceFailed('the pod that fetched the source reported no commit: check --git-image');
      const branch = report.branch && revisionOf(git).replace(/^(refs\/)?heads\//, '');
      if (!report.mlprojectHash || mlproject) return prepared({ commit: report.commit, branch }, mlproject, state);
      return {
        waitingFor: {
          ...waitingFor,
          message: `reading the MLproject from the log of pod "${helperState.pod.metadata.name}"`,
        },
        retry: true,
      };
    }
  }
}
