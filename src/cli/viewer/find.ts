import { projectRuns, runViewers, type ProjectRun } from '../../api/kinds.js';
import type { RunViewer } from '../../api/viewer.js';
import { hasStatus } from '../../kube/errors.js';
import { isDeleting } from '../../kube/objects.js';
import { badLogdir, formatLogdir, parseLogdir } from '../../viewer/logdir.js';
import { DEFAULT_EXPIRY, FEATURE_NAME, viewerName } from '../../viewer/names.js';
import type { Session } from '../cluster.js';
import { CliError, EXIT } from '../errors.js';
import type { Observer } from '../follow/observer.js';
import { stateOf } from '../follow/report.js';
import { getRun } from '../follow/select.js';
import { watchRuns } from '../follow/watched-run.js';

/** The name of a viewer that shows this directory, made if there is none. */
export async function viewerForLogdir({ client, namespace }: Session, given: string): Promise<string> {
  const place = parseLogdir(given);
  if (place.kind === 'path') throw badLogdir(given, 'is a path: name the run that has it, or write pvc://claim/path');
  const logdir = formatLogdir(place);

  const isUsable = (viewer: RunViewer): boolean =>
    [logdir, `${logdir}/`].includes(viewer.spec.logdir) && !isDeleting(viewer) && viewer.status?.phase !== 'Failed';
  const usable = (await client.list(runViewers, namespace)).filter(isUsable);
  const existing = usable.find(({ status }) => status?.phase === 'Ready') ?? usable[0];
  if (existing) return existing.metadata.name;

  const spec = { logdir, expiresAfter: DEFAULT_EXPIRY };
  const name = viewerName(spec, 'command line');
  await client.create(runViewers, { metadata: { name, namespace }, spec }).catch((error: unknown) => {
    if (!hasStatus(error, 409)) throw error;
  });
  return name;
}

/** The name of a run's viewer. It is the operator that makes one, as only it knows the run's claims and credentials. */
export async function viewerForRun(
  session: Session,
  observer: Observer,
  name: string,
  { logdir, timeout }: { logdir?: string; timeout: number },
): Promise<string> {
  const before = await getRun(session, name);
  const run = logdir ? await askForViewer(session, before, logdir) : before;
  const notAsked = new CliError(
    `run ${run.metadata.name} has no spec.tensorboard: say where its logs are with --logdir`,
  );
  if (!run.spec.tensorboard && !run.spec.templateRef) throw notAsked;

  const [watched = { run, deleted: false }] = watchRuns(observer, [run]);
  const isAnswered = (): boolean => {
    const { observedGeneration = -1, reason } = watched.run.status ?? {};
    return watched.deleted || (observedGeneration >= (run.metadata.generation ?? 0) && reason !== 'WaitingForTemplate');
  };
  if (!(await observer.until(isAnswered, timeout))) {
    throw new CliError(`timed out waiting for the operator to name a viewer; ${stateOf(watched)}`, EXIT.unknown);
  }
  const { tensorboard, warnings } = watched.run.status ?? {};
  if (tensorboard?.viewer && !watched.deleted) return tensorboard.viewer;
  const wasRefused = watched.run.status?.reason === 'InvalidSpec' && !watched.run.status.jobName;
  if (wasRefused) throw new CliError(stateOf(watched), EXIT.failed);
  const warning = warnings?.find((each) => each.startsWith(`${FEATURE_NAME}: `));
  if (warning === undefined) throw run.spec.tensorboard ? new CliError(stateOf(watched), EXIT.failed) : notAsked;
  // A mistyped --logdir must not cost the run the viewer that it had.
  if (run !== before) await setRequest(session, run, before.spec.tensorboard ?? null);
  throw new CliError(warning);
}

async function askForViewer(session: Session, run: ProjectRun, logdir: string): Promise<ProjectRun> {
  parseLogdir(logdir);
  return run.spec.tensorboard?.logdir === logdir ? run : setRequest(session, run, { logdir });
}

function setRequest({ client }: Session, { metadata }: ProjectRun, tensorboard: object | null): Promise<ProjectRun> {
  return client.patch(projectRuns, metadata, { metadata: { uid: metadata.uid }, spec: { tensorboard } });
}
