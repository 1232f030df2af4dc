import { userInfo } from 'node:os';
import type { ProjectRun } from '../api/kinds.js';

/** Who submitted the run, in their own words: a help in finding runs, and no proof of anything. */
export const OWNER_ANNOTATION = 'projectrun.dev/owner';

/** As Python's `getpass.getuser`, which MLflow calls. A team often shares one Kubernetes identity. */
export function userName(env = process.env): string {
  try {
    return env.LOGNAME || env.USER || userInfo().username;
  } catch {
    // A container may run under a UID that has no name.
    return 'unknown';
  }
}

export function ownerOf({ metadata, spec }: ProjectRun): string | undefined {
  const tagged = spec.tracking?.tags?.['mlflow.user'];
  return metadata.annotations?.[OWNER_ANNOTATION] ?? (typeof tagged === 'string' ? tagged : undefined);
}
