import { createHash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import type { GitSpec } from '../../api/source.js';
import { childLabels, childMetadata } from '../../kinds/run/children.js';
import type { RunState } from '../../kinds/run/feature.js';
import type { KubeClient } from '../../kube/client.js';
import type { Pod } from '../../kube/objects.js';
import { helperJob, helperPod, volumesFor } from '../../workload/helper-job.js';
import { beforeRun, fitResources, limitsOf } from '../../workload/limits.js';
import { FETCHER, type JobManifest } from '../../workload/pod.js';
import { maxMlprojectBytes } from '../project/limits.js';
import script from './fetch.sh?raw';
import {
  codeMount,
  envOf,
  FETCHER_SIZE,
  fetcherContainer,
  fetcherSettings,
  fetchingUser,
  install,
  NOBODY,
  type Fetcher,
  type Helper,
} from './fetcher.js';
import { needsMlproject } from './prepared.js';

const HOME = '/projectrun/home';
const CREDENTIALS = '/projectrun/credentials';
const PASSWD = 'projectrun.dev/passwd';

/** Checks out `revision`. The Secret and what is derived from it lie in volumes that no other container mounts. */
export function gitFetcher(image: string, git: GitSpec, revision: string, user: number): Fetcher {
  const variables = {
    HOME,
    SOURCE_CREDENTIALS: CREDENTIALS,
    SOURCE_URL: git.url,
    SOURCE_REVISION: revision,
    SOURCE_SUBPATH: git.subPath ?? '',
    SOURCE_LFS: git.lfs === false ? 'false' : undefined,
  };
  const mounts = [codeMount, { name: 'projectrun-git-home', mountPath: HOME }];
  const fetcher: Fetcher = {
    container: { ...fetcherContainer(image, script, variables, user), volumeMounts: mounts },
    volumes: [{ name: 'projectrun-git-home', emptyDir: { medium: 'Memory' } }],
  };
  if (!git.secretRef) return fetcher;

  fetcher.volumes.push({ name: 'projectrun-git-secret', secret: { secretName: git.secretRef.name } });
  mounts.push({ name: 'projectrun-git-secret', mountPath: CREDENTIALS });
  return user === NOBODY || user === 0 ? fetcher : withPasswdEntry(fetcher, user);
}

/** ssh refuses to run as a user that /etc/passwd does not list. */
function withPasswdEntry({ container, volumes }: Fetcher, user: number): Fetcher {
  const name = 'projectrun-git-user';
  const file = { path: 'passwd', fieldRef: { fieldPath: `metadata.annotations['${PASSWD}']` } };
  const mount = { name, mountPath: '/etc/passwd', subPath: 'passwd' };
  return {
    container: { ...container, volumeMounts: [...(container.volumeMounts ?? []), mount] },
    volumes: [...volumes, { name, downwardAPI: { items: [file] } }],
    annotations: { [PASSWD]: `projectrun:x:${user}:0::${HOME}:/bin/sh\n` },
  };
}

export const PREPARE = 'prepare';

export function revisionOf({ revision }: GitSpec): string {
  return revision === undefined || revision === '' ? 'HEAD' : revision;
}

/** Fetches as the run's pods will, so that every fault shows before a costly node is taken, and reports the commit. */
export function prepareJob(
  helper: Helper,
  git: GitSpec,
  state: RunState,
  assignedUser: number | undefined,
): JobManifest {
  const draft = state.draft();
  const fetcher = gitFetcher(helper.gitImage, git, revisionOf(git), fetchingUser(draft, assignedUser));
  fetcher.container.env?.push(
    ...envOf({
      SOURCE_REPORT: '/dev/termination-log',
      SOURCE_MLPROJECT_LIMIT: needsMlproject(state.spec) ? String(maxMlprojectBytes) : undefined,
    }),
  );
  const settings = fetcherSettings(draft);
  const template = helperPod(draft, childLabels(state.run, PREPARE));
  template.spec.automountServiceAccountToken = false;
  template.spec.volumes = volumesFor(settings?.volumeMounts, draft);
  const container = install(template, fetcher, settings);
  const limits = limitsOf(state.run.metadata.namespace, state.cache);
  fitResources(container, template.spec, { ...FETCHER_SIZE, share: beforeRun(draft.main, limits) }, limits);
  template.spec.containers = [container];
  return helperJob(childMetadata(state.run, PREPARE, PREPARE), template, helper.metadata);
}

export interface Report {
  commit: string;
  /** The SHA-256 of the MLproject that the pod's log holds. */
  mlprojectHash?: string;
  /** Set when the revision named a branch. */
  branch?: string;
}

export function parseReport(message: string): Report | undefined {
  return /^(?<commit>[0-9a-f]{40})(?: (?<mlprojectHash>[0-9a-f]{64}))?(?<branch> branch)?$/.exec(message)?.groups as
    Report | undefined;
}

/** The MLproject in a prepare pod's log; undefined unless it is there whole. */
export async function readMlprojectFromLog(client: KubeClient, pod: Pod, hash: string): Promise<Buffer | undefined> {
  // Base64 in lines takes a little over four thirds.
  const query = { container: FETCHER, limitBytes: maxMlprojectBytes * 1.5 };
  const file = Buffer.from(await text(await client.logs(pod.metadata, { query })), 'base64');
  const isWhole = file.length <= maxMlprojectBytes && createHash('sha256').update(file).digest('hex') === hash;
  return isWhole ? file : undefined;
}
