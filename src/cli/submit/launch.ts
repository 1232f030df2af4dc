import { type ProjectRun, projectRuns } from '../../api/kinds.js';
import { ApiError, hasStatus, messageOf } from '../../kube/errors.js';
import { configMaps, type Query } from '../../kube/resources.js';
import { sameJson } from '../../kube/same.js';
import { sharedOwner } from '../../run/children.js';
import type { Session } from '../cluster.js';
import { CliError, EXIT } from '../errors.js';
import { cancelRun } from '../follow/cancellation.js';
import { followRun } from '../follow/follow.js';
import { say } from '../follow/report.js';
import { type Manifests, manifestsOf, randomSuffix, type Submission } from './submission.js';

/** Creates the run and, unless detached, follows it. Returns the exit status. */
export async function launch(session: Session, submission: Submission, detach = false): Promise<number> {
  const creation = create(session, submission);
  const leave = (message: string): never => {
    say(message);
    process.exit(EXIT.unknown);
  };
  // In place before the run exists, so that no Ctrl-C can leave it running unseen.
  let interrupted = false;
  process.on('SIGINT', () => {
    if (interrupted) leave('not waiting for the run to stop');
    interrupted = true;
    say('Cancelling; press Ctrl-C again to leave without waiting');
    creation.then(
      (run) =>
        cancelRun(session, run).catch((error: unknown) => leave(`the run was not cancelled: ${messageOf(error)}`)),
      () => undefined,
    );
  });

  const run = await creation;
  if (detach) {
    console.log(run.metadata.name);
    return EXIT.succeeded;
  }
  say(`Created run ${run.metadata.name} in namespace ${session.namespace}`);
  return followRun(session, run);
}

/** Lets the API server refuse the run now, before time is spent on an image. */
export async function rehearse(session: Session, submission: Submission): Promise<void> {
  await createRun(session, manifestsOf(submission, randomSuffix()), { dryRun: 'All' });
}

async function create(session: Session, submission: Submission): Promise<ProjectRun> {
  const { client, namespace } = session;
  const manifests = manifestsOf(submission, randomSuffix());
  if (!manifests.configMap) return createRun(session, manifests);

  // The code goes first, so that the operator does not have to wait for it.
  const { metadata } = await client.create(configMaps, {
    ...manifests.configMap,
    metadata: { ...manifests.configMap.metadata, namespace },
  });
  const run = await createRun(session, manifests).catch(async (error: unknown) => {
    if (error instanceof CliError && error.exitCode === EXIT.unknown) throw error;
    await client
      .delete(configMaps, metadata)
      .catch((failure: unknown) => say(`warning: ConfigMap ${metadata.name} is left behind: ${messageOf(failure)}`));
    throw error;
  });
  await client
    .patch(configMaps, metadata, { metadata: { ownerReferences: [sharedOwner(projectRuns, run)] } })
    .catch((error: unknown) => say(`warning: ConfigMap ${metadata.name} will outlive the run: ${messageOf(error)}`));
  return run;
}

async function createRun({ client, namespace }: Session, { run }: Manifests, query?: Query): Promise<ProjectRun> {
  const { name } = run.metadata;
  try {
    return await client.create(projectRuns, { ...run, metadata: { ...run.metadata, namespace } }, { query });
  } catch (error) {
    if (hasStatus(error, 409)) throw new CliError(`a run named ${name} exists in ${namespace}: choose another --name`);
    if (hasStatus(error, 404) && !error.message.includes('namespaces')) {
      throw new CliError('the cluster does not know ProjectRuns: install the operator first');
    }
    if (query || (error instanceof ApiError && error.status < 500)) throw error;
    // Perhaps only the reply was lost.
    const found = await client.find(projectRuns, { namespace, name }).catch(() => undefined);
    if (found && sameJson(found.spec, run.spec)) return found;
    throw new CliError(`run ${name} may or may not have been created: ${messageOf(error)}`, EXIT.unknown);
  }
}
