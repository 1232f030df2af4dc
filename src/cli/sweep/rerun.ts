import type { ProjectRun, RunSweep } from '../../api/kinds.js';
import { RUN_LABEL, SWEEP_LABEL } from '../../api/labels.js';
import type { RunSpec } from '../../api/run-spec.js';
import { parseResults } from '../../kinds/sweep/results.js';
import { runManifest, runNameOf } from '../../kinds/sweep/runs.js';
import { spaceOf } from '../../kinds/sweep/space.js';
import { digestToPin } from '../../workload/pod.js';
import { parseName, RUN, SWEEP } from '../kinds.js';
import { CliError } from '../output.js';
import { findOfKind, getRun, type Session } from '../session.js';

// Running one of a sweep's runs again.

/** A sweep keeps enough of a run that was deleted, or passed its TTL, to run it again. */
export async function getRunOrRecord(session: Session, given: string): Promise<ProjectRun> {
  try {
    return await getRun(session, given);
  } catch (error) {
    const { kind = RUN, name } = parseName(given);
    const stem = kind === RUN && error instanceof CliError ? /^(.+)-\d+$/.exec(name)?.[1] : undefined;
    const sweep = stem === undefined ? undefined : await findOfKind(session, SWEEP, stem).catch(() => undefined);
    const recorded = sweep && recordedRun(sweep, name);
    if (recorded) return recorded;
    throw error;
  }
}

export function recordedRun(sweep: RunSweep, name: string): ProjectRun | undefined {
  const trial = parseResults(sweep.status?.results).find(({ number }) => runNameOf(sweep, number) === name);
  const { needs, source, environment, image } = sweep.status?.pinned ?? {};
  return (
    trial && {
      ...(runManifest(sweep, spaceOf(sweep.spec), trial) as unknown as ProjectRun),
      status: { needs, source, environment, image },
    }
  );
}

/** A program may keep its checkpoints under this name, so a copy must have one, and not the first run's. */
const OWN_NAME = {
  name: 'PROJECTRUN_SWEEP_RUN',
  valueFrom: { fieldRef: { fieldPath: `metadata.labels['${RUN_LABEL}']` } },
};

/** A sweep's run as an ordinary one, on the image that it ran. Any other run stays as it is. */
export function outsideSweep(run: ProjectRun): ProjectRun {
  const { [SWEEP_LABEL]: sweep, ...labels } = run.metadata.labels ?? {};
  if (sweep === undefined) return run;
  const { env, tracking } = run.spec;
  const spec: RunSpec = {
    ...run.spec,
    image: imageOf(run),
    env: env?.map((each) => (each.name === OWN_NAME.name ? OWN_NAME : each)),
    tracking: tracking && { ...tracking, parentRunId: undefined },
  };
  return { ...run, metadata: { ...run.metadata, labels }, spec };
}

function imageOf({ spec: { image, build }, status = {} }: ProjectRun): string | undefined {
  const ran = status.image ?? status.inherited?.image;
  const digest = image === undefined ? ran?.split('@')[1] : digestToPin(image, ran);
  // A build gives its own image, and naming one would change how an environment is installed.
  if (digest === undefined || build || (image === undefined && status.environment)) return image;
  if (image === undefined) return ran;
  return image.includes('@') ? image : `${image}@${digest}`;
}
