import type { GitSpec } from '../../api/source.js';
import { maxMlprojectBytes } from '../../project/mlproject.js';
import { childLabels, childMetadata } from '../../run/children.js';
import type { JobManifest } from '../../run/draft.js';
import type { RunView } from '../../run/feature.js';
import { envOf, install } from '../fetcher.js';
import { helperJob, helperPod, volumesFor } from '../helper-job.js';
import { needsMlproject } from '../prepared.js';
import { fetcherSettings, fetchingUser } from '../workspace.js';
import { gitFetcher } from './fetcher.js';

export const PREPARE = 'prepare';

export function revisionOf({ revision }: GitSpec): string {
  return revision === undefined || revision === '' ? 'HEAD' : revision;
}

/** Fetches as the run's pods will, so that every fault shows before a costly node is taken, and reports the commit. */
export function prepareJob(image: string, git: GitSpec, view: RunView): JobManifest {
  const draft = view.draft();
  const fetcher = gitFetcher(image, git, revisionOf(git), fetchingUser(draft));
  fetcher.container.env?.push(
    ...envOf({
      SOURCE_REPORT: '/dev/termination-log',
      SOURCE_MLPROJECT_LIMIT: needsMlproject(view.spec) ? String(maxMlprojectBytes) : undefined,
    }),
  );
  const settings = fetcherSettings(draft);
  const template = helperPod(draft, childLabels(view.run, PREPARE));
  template.spec.automountServiceAccountToken = false;
  template.spec.volumes = volumesFor(settings?.volumeMounts, draft);
  template.spec.containers = [install(template, fetcher, settings)];
  return helperJob(childMetadata(view.run, PREPARE, PREPARE), template);
}
