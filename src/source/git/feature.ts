import { hasStatus } from '../../kube/errors.js';
import { mergeEnv } from '../../run/draft.js';
import type { Feature } from '../../run/feature.js';
import { FETCHER } from '../../run/resources.js';
import { projectDir } from '../fetcher.js';
import { outcomeOf } from '../helper-outcome.js';
import { addWorkspace, explainFetchFailure, fetchingUser } from '../workspace.js';
import { gitFetcher } from './fetcher.js';
import { isResolving, ownPrepareJob, planGit } from './plan.js';
import { parseReport, readMlproject } from './report.js';

/** `source.git`: one pod resolves the revision, and each of the run's pods then fetches that commit. */
export function gitFeature(image: string): Feature<Buffer | undefined> {
  return {
    name: 'Git',
    appliesTo: ({ spec }) => spec.source?.git !== undefined,

    async observe(view, client) {
      const job = isResolving(view) ? ownPrepareJob(view) : undefined;
      const outcome = job && outcomeOf(job, FETCHER, view.cache, view.now);
      if (outcome?.state !== 'done') return undefined;
      const hash = parseReport(outcome.report)?.mlprojectHash;
      // A log out of reach must not keep the plan, and its time limit, from running.
      return hash ? readMlproject(client, outcome.pod, hash).catch(unlessForbidden) : undefined;
    },

    plan: (view, mlproject) => (view.spec.source?.git ? planGit(image, view.spec.source.git, view, mlproject) : {}),

    shape(draft, { spec, status }) {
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
