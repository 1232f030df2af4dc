import { runViewers } from '../../api/kinds.js';
import type { RunViewer } from '../../api/viewer.js';
import { timestamp, type Pod } from '../../kube/objects.js';
import { pods } from '../../kube/resources.js';
import type { Store } from '../../kube/store.js';
import { isActive, isReady } from '../../run/diagnosis/containers.js';
import { VIEWER_UID_LABEL, WOKEN_AT } from '../../viewer/names.js';
import type { Session } from '../cluster.js';
import { CliError, EXIT } from '../errors.js';
import type { Observer } from '../follow/observer.js';
import { say } from '../follow/report.js';

/** One viewer and its pods, as the watches show them. */
export class FollowedViewer {
  /** Until then, `Expired` is what the viewer was before we woke it. */
  private isAwake = false;
  private told?: string;

  private constructor(
    private readonly observer: Observer,
    private readonly current: () => RunViewer,
    private readonly pods: Store<Pod>,
    private readonly timeout: number,
  ) {}

  /** Waits for the viewer to exist, and gives it its whole time again. */
  static async wake(
    { client, namespace }: Session,
    observer: Observer,
    name: string,
    timeout: number,
  ): Promise<FollowedViewer> {
    const viewers = observer.watch(runViewers, { fieldSelector: `metadata.name=${name}` });
    const found = await observer.until(() => viewers.get({ namespace, name }), timeout);
    if (!found)
      throw new CliError(`timed out waiting for viewer ${name} to be made: see the run's warnings`, EXIT.unknown);
    const { uid } = found.metadata;
    if (found.spec.expiresAfter) {
      await client.patch(runViewers, found.metadata, {
        metadata: { annotations: { [WOKEN_AT]: timestamp(Date.now()) } },
      });
    }
    const current = (): RunViewer => {
      const viewer = viewers.get(found.metadata);
      if (viewer?.metadata.uid !== uid) throw new CliError(`viewer ${name} was deleted`, EXIT.failed);
      return viewer;
    };
    return new FollowedViewer(
      observer,
      current,
      observer.watch(pods, { labelSelector: `${VIEWER_UID_LABEL}=${uid}` }),
      timeout,
    );
  }

  /** Waits until TensorBoard answers, and says meanwhile why it does not. */
  async nextPod(): Promise<Pod> {
    const pod = await this.observer.until(() => this.look(), this.timeout);
    if (!pod) throw new CliError(`timed out waiting for ${stateOf(this.current())}`, EXIT.unknown);
    return pod;
  }

  /** A pod that is only slow to answer its probe is not lost: it may be loading large logs. */
  async lossOf({ metadata }: Pod): Promise<void> {
    await this.observer.until(() => {
      const pod = this.pods.get(metadata);
      return !pod || !isActive(pod);
    });
  }

  private look(): Pod | undefined {
    const viewer = this.current();
    const { phase, observedGeneration } = viewer.status ?? {};
    if (observedGeneration !== viewer.metadata.generation) return undefined;
    if (phase === 'Failed' || (phase === 'Expired' && this.isAwake)) throw new CliError(stateOf(viewer), EXIT.failed);
    this.isAwake ||= phase !== 'Expired';
    if (phase === 'Pending' && this.told !== stateOf(viewer)) say((this.told = stateOf(viewer)));
    return phase === 'Ready' ? [...this.pods.values()].find((pod) => isActive(pod) && isReady(pod)) : undefined;
  }
}

function stateOf({ metadata, status }: RunViewer): string {
  const { reason = 'Pending', message = 'no operator has taken it up' } = status ?? {};
  return `viewer ${metadata.name}: ${reason}: ${message}`;
}
