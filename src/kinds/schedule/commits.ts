import { parentOf, runSchedules, type ProjectRun } from '../../api/kinds.js';
import { shortHash, TIME_LABEL } from '../../api/labels.js';
import type { ScheduledTime } from '../../api/schedule.js';
import type { GitSpec } from '../../api/source.js';
import type { Cache } from '../../kube/cache.js';
import { effectiveSpec } from '../run/spec.js';

// The runs of one time share a commit. Each resolves its revision as any run does, and proposes the result. The schedule
// keeps the first proposal for each source, and a run that had another fetches again. So none waits on another's progress.

type Commit = NonNullable<ScheduledTime['commits']>[number];

function sourceOf({ url, revision }: GitSpec): string {
  return shortHash(
    JSON.stringify([url.replace(/(\.git)?\/*$/, ''), (revision || 'HEAD').replace(/^refs\/heads\//, '')]),
  );
}

export function commitsAfter({ commits = [] }: ScheduledTime, runs: ProjectRun[]): ScheduledTime['commits'] {
  const all = [...commits];
  for (const run of runs) {
    const [git, proposal] = [effectiveSpec(run).source?.git, run.status?.source?.proposal];
    if (git && proposal && !all.some(({ source }) => source === sourceOf(git)))
      all.push({ source: sourceOf(git), ...proposal });
  }
  return all.length > 0 ? all : undefined;
}

/** Undefined for a run of no schedule, and until its time has a commit for this source. */
export function sharedCommitOf(run: ProjectRun, git: GitSpec, cache: Cache): Commit | undefined {
  const owner = parentOf(run, runSchedules);
  const schedule = owner && cache.get(runSchedules, owner);
  const time = schedule?.status?.times?.find(({ id }) => id === run.metadata.labels?.[TIME_LABEL]);
  return time?.commits?.find(({ source }) => source === sourceOf(git));
}
