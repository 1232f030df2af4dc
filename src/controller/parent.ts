import PQueue from 'p-queue';
import type { Action, ActionError } from '../kube/actions.js';
import { ApiError, ConflictError, messageOf } from '../kube/errors.js';
import type { KubeObject } from '../kube/objects.js';
import type { Resource } from '../kube/resources.js';
import type { ReconcileContext } from './kind.js';
import type { Result } from './queue.js';

/** A kind that lists its children in status before it makes them, many at once. */
export interface Parent<T extends KubeObject & { status?: unknown }, State extends { error?: ActionError }> {
  resource: Resource<T>;
  observe(object: T): Promise<State>;
  /** Pure. */
  decide(state: State): { status: T['status']; againAt?: number };
  /** Groups of writes, each done in order. They follow from the stored status. */
  actionsFor(state: State): Action[][];
  /** Whether trying again could not help. */
  isFatal(error: ActionError): boolean;
}

const WRITES_AT_ONCE = 8;

/** Finishes what the stored status asks for, decides and writes the next, and at once acts on that. */
export async function reconcileParent<
  T extends KubeObject & { status?: unknown },
  State extends { error?: ActionError },
>(seen: T, parent: Parent<T, State>, { cluster, log }: ReconcileContext): Promise<Result> {
  const { resource } = parent;
  const { namespace, name, uid } = seen.metadata;
  /** `unconfirmed`: the version that the groups follow from, unless the API server has just accepted a write of it. */
  const act = async (groups: Action[][], unconfirmed?: T): Promise<{ hasActed: boolean; failed?: ActionError }> => {
    if (groups.length === 0) return { hasActed: false };
    if (unconfirmed && groups.flat().some(({ verb }) => verb === 'create'))
      await cluster.confirm(resource, unconfirmed);
    const tasks = groups.map((group) => () => cluster.performAll(group));
    const errors = await new PQueue({ concurrency: WRITES_AT_ONCE }).addAll(tasks);
    // A conflict is not an error: the next reconcile decides again.
    return { hasActed: true, failed: errors.find((each) => each && !(each.error instanceof ConflictError)) };
  };

  let state = await parent.observe(seen);
  let acted = await act(parent.actionsFor(state), seen);
  // An action may have changed the object itself.
  const object = acted.hasActed ? cluster.cache.get(resource, seen.metadata) : seen;
  if (object?.metadata.uid !== uid) throw new ConflictError();
  if (acted.hasActed) state = await parent.observe(object);
  state.error ??= acted.failed;

  const { status, againAt } = parent.decide(state);
  const written = await cluster.writeStatus(resource, object, status);
  // The write has woken the object again, so a failure here is told by the next reconcile.
  if (written && !state.error) acted = await act(parent.actionsFor(await parent.observe(written)));

  const failed = acted.failed ?? state.error;
  const retry = failed !== undefined && !parent.isFatal(failed);
  if (retry) log.warn(`will try again: ${messageOf(failed.error)}`, { namespace, name, kind: resource.kind });
  const retryAfterMs = failed?.error instanceof ApiError ? failed.error.retryAfterMs : undefined;
  return { againAt, retry, retryAfterMs, recheck: acted.hasActed };
}
