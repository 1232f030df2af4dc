import { randomBytes } from 'node:crypto';
import { projectRuns, type ProjectRun } from '../../api/kinds.js';
import { shortHash } from '../../api/labels.js';
import type { RunSpec } from '../../api/run-spec.js';
import { sharedOwner } from '../../controller/children.js';
import { ApiError, hasStatus, messageOf } from '../../kube/errors.js';
import { sameJson, type ConfigMap, type Manifest } from '../../kube/objects.js';
import { configMaps, type Query } from '../../kube/resources.js';
import { cancelRun } from '../follow/endings.js';
import { followRun } from '../follow/follow.js';
import { CliError, EXIT, say } from '../output.js';
import type { Session } from '../session.js';
import { yamlText } from '../yaml.js';

/** A run that is yet to be created. */
export interface Submission {
  /** What a generated name begins with. */
  stem: string;
  name?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  spec: RunSpec;
  /** Code to send in a ConfigMap, as the run's source. */
  code?: Pick<ConfigMap, 'data' | 'binaryData'>;
}

type Named = Pick<Manifest['metadata'], 'labels' | 'annotations'> & { name: string; namespace?: string };

interface Manifests {
  run: { apiVersion: string; kind: string; metadata: Named; spec: RunSpec };
  configMap?: { apiVersion: string; kind: string; metadata: Named };
}

export function checkName(name: string | undefined): void {
  const label = String.raw`[a-z\d](?:[-a-z\d]*[a-z\d])?`;
  if (name !== undefined && (name.length > 253 || !new RegExp(String.raw`^${label}(?:\.${label})*$`).test(name))) {
    throw new CliError(`--name "${name}": use at most 253 lower-case letters, digits, "-" and "."`);
  }
}

function slug(text: string): string {
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return (
    plain
      .replace(/[^a-z\d]+/g, '-')
      .slice(0, 40)
      .replace(/^-|-$/g, '') || 'run'
  );
}

function randomSuffix(): string {
  return randomBytes(4).toString('hex');
}

export function manifestsOf(submission: Submission, suffix: string, namespace?: string): Manifests {
  const { stem, name = `${slug(stem)}-${suffix}`, labels, annotations, spec, code } = submission;
  const codeName = `${slug(submission.name ?? stem)}-${suffix}-upload`;
  return {
    run: {
      apiVersion: projectRuns.apiVersion,
      kind: projectRuns.kind,
      metadata: { name, namespace, labels, annotations },
      spec: code ? { ...spec, source: { configMap: { name: codeName } } } : spec,
    },
    configMap: code && { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: codeName, namespace }, ...code },
  };
}

/** Names come from the content: applying the manifest twice makes one run, and a change makes a new one. */
export function printManifests(submission: Submission, namespace: string | undefined): void {
  const { run, configMap } = manifestsOf(submission, shortHash(JSON.stringify(submission)), namespace);
  process.stdout.write(yamlText(configMap ? [run, configMap] : [run]));
}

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
export async function dryRunSubmission(session: Session, submission: Submission): Promise<void> {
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
