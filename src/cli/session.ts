import { projectRuns, type ProjectRun } from '../api/kinds.js';
import type { KubeClient } from '../kube/client.js';
import { hasStatus } from '../kube/errors.js';
import type { KubeObject, Ref } from '../kube/objects.js';
import type { Resource } from '../kube/resources.js';
import type { ClusterOptions } from './options.js';
import { CliError, isUnknownKind } from './output.js';

export interface Session {
  client: KubeClient;
  namespace: string;
}

export async function connect({ namespace, context, kubeconfig }: ClusterOptions): Promise<Session> {
  // Loaded late, so that --help answers at once.
  const [{ KubeClient }, { Connection }] = await Promise.all([
    import('../kube/client.js'),
    import('../kube/connection.js'),
  ]);
  const connection = new Connection({ context, kubeconfig });
  return { client: new KubeClient(connection), namespace: namespace ?? connection.namespace };
}

/** Undefined if there is no such object. Throws if the cluster lacks its whole kind. */
export async function findOurs<T extends KubeObject>(
  client: KubeClient,
  resource: Resource<T>,
  ref: Ref,
): Promise<T | undefined> {
  return client.get(resource, ref).catch((error: unknown) => {
    if (hasStatus(error, 404) && !isUnknownKind(error)) return undefined;
    throw error;
  });
}

function withoutKind(name: string): string {
  return name.replace(/^(?:prun|projectruns?)(?:\.projectrun\.dev)?\//i, '');
}

/** Takes a name, or what `kubectl get -o name` prints. */
export async function getRun({ client, namespace }: Session, given: string): Promise<ProjectRun> {
  const name = withoutKind(given);
  const run = /^[a-z\d][a-z\d.-]*$/.test(name) ? await findOurs(client, projectRuns, { namespace, name }) : undefined;
  if (!run) throw new CliError(`no run ${JSON.stringify(name)} in namespace ${namespace}: see \`projectrun list\``);
  return run;
}

export async function selectRuns(session: Session, names: string[], selector?: string): Promise<ProjectRun[]> {
  if (names.length > 0 && selector !== undefined) throw new CliError('give names or --selector, not both');
  const label = names.find((name) => name.includes('='));
  if (label)
    throw new CliError(`${JSON.stringify(label)} is not the name of a run: to choose by label, put -l before it`);
  if (names.length > 0) return Promise.all([...new Set(names.map(withoutKind))].map((name) => getRun(session, name)));
  // An empty selector, as from a shell variable that is not set, would match every run.
  if (!selector?.trim()) throw new CliError('name a run, or choose several with --selector');
  const runs = await session.client.list(projectRuns, session.namespace, { query: { labelSelector: selector } });
  if (runs.length === 0) throw new CliError(`no run in namespace ${session.namespace} matches ${selector}`);
  return runs;
}
