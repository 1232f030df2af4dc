import type { BuildSpec } from '../../api/source.js';
import type { ServiceAccount } from '../../kube/objects.js';
import { listNames } from '../../project/names.js';
import type { PodTemplate } from '../../run/draft.js';

/** Buildah reads no more files of logins than this. */
const MAX_LOGINS = 3;
export const TOO_MANY = `the builder logs in with ${MAX_LOGINS} Secrets at most`;

/** The names of the Secrets that hold a build's registry logins, in order. */
export function loginsOf(
  build: BuildSpec,
  { spec }: PodTemplate,
  account: ServiceAccount,
): { all: string[]; used: string[]; warnings: string[] } {
  // As in Kubernetes, a pod's own pull secrets replace those of its account.
  const pullSecrets = spec.imagePullSecrets?.length ? spec.imagePullSecrets : (account.imagePullSecrets ?? []);
  const all = [...new Set([build.secretRef, ...pullSecrets].flatMap((secret) => secret?.name ?? []))];
  const unused = all.slice(MAX_LOGINS);
  const warning = `${TOO_MANY}, so not with ${listNames(unused)}: put the logins that it needs in one Secret`;
  return { all, used: all.slice(0, MAX_LOGINS), warnings: unused.length > 0 ? [warning] : [] };
}
