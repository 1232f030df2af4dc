import type { ProjectRun } from '../api/kinds.js';
import type { RunSpec } from '../api/run-spec.js';
import type { RunStatus } from '../api/run-status.js';
import type { Action } from '../kube/actions.js';
import type { Cache, Watch } from '../kube/cache.js';
import type { KubeClient } from '../kube/client.js';
import type { Condition } from '../kube/conditions.js';
import type { Job, Pod } from '../kube/objects.js';
import type { Failure, Finding } from './diagnosis/finding.js';
import type { Draft, JobManifest } from './draft.js';

/**
 * Where a run stands, by its stored status.
 *
 * - `preparing`: it has no Job yet.
 * - `active`: its Job exists.
 * - `suspended`: it is held, with or without a Job, and should have no pods running.
 * - `stopping`: it ends once its pods are gone.
 * - `ended`: its last phase is stored. Nothing of it should keep running.
 * - `expired`: its time to live is over too, and its children should go.
 */
export type Stage = 'preparing' | 'active' | 'suspended' | 'stopping' | 'ended' | 'expired';

/** What the Job is made from. With no cluster, as in `projectrun render`, `status` and `cache` are empty. */
export interface Blueprint {
  run: ProjectRun;
  /** The run's spec merged with its template. */
  spec: RunSpec;
  /** As stored. Features pass facts to each other through it. */
  status: RunStatus;
  cache: Cache;
}

export interface RunView extends Blueprint {
  stage: Stage;
  job?: Job;
  /** The main Job's pods. */
  pods: readonly Pod[];
  /** The last that was seen of that Job and its pods, where they are gone. */
  departed: { job?: Job; pods: readonly Pod[] };
  now: number;
  /** A fresh draft of the Job, as the features before this one shape it. Throws `InvalidSpec`. */
  draft(): Draft;
}

export type FeatureStatus = Pick<RunStatus, 'source' | 'build' | 'tracking' | 'tensorboard' | 'ray' | 'torch'>;

/**
 * What a feature wants for a run now. The Job is created only when no feature holds it, has an action left, or has
 * a status that is yet to be stored. Actions run before status is written, and again until the cache shows them done.
 */
export interface Plan {
  /** Keeps the Job from being created, and says why. The first feature's is shown. */
  hold?: Finding;
  /** Fails the run. It passes through `Stopping` while it has pods, and keeps the culprit's log tail. */
  failure?: Failure;
  /** Each key given replaces the stored one, and `undefined` removes it. Keys not given stay. */
  status?: FeatureStatus;
  /** Conditions to go with the status about to be written. Each replaces the stored one of its type; others stay. */
  conditions?: (next: RunStatus) => Condition[];
  /** Troubles of the moment. They are shown after the feature's name, and go when a plan no longer has them. */
  warnings?: string[];
  actions?: Action[];
  /** A Job that the feature will make once another has done its part. It is checked before anything is made. */
  laterJob?: () => JobManifest;
  /** The feature's own pods that a stopping run must see gone before it ends. */
  pods?: readonly Pod[];
  /** When to plan again, in milliseconds since the epoch, though nothing changes. */
  wakeAt?: number;
  /** Plan again with back-off: what the feature waits for is not watched. */
  retry?: boolean;
}

/** One optional part of a run. All but `observe` are pure, and any may throw `InvalidSpec` to fail a run that has no Job. */
export interface Feature<Facts = unknown> {
  /** For people, as in "Ray: …". */
  name: string;
  /** Its troubles become warnings: they never hold up or fail the run. */
  auxiliary?: boolean;
  /** Its children's resources, beside Jobs and pods. A change of a child wakes each run that owns it. */
  watches?: Watch[];
  appliesTo(blueprint: Blueprint): boolean;
  /** Refuses a spec, before any child is made. */
  check?(blueprint: Blueprint): void;
  /** Reads what the cache does not hold, such as a log. It runs before each plan, so it should mostly read nothing. */
  observe?(view: RunView, client: KubeClient): Promise<Facts>;
  /** Called at every stage, on every reconcile. A run at rest must get no action. */
  plan?(view: RunView, facts: Facts): Plan;
  shape?(draft: Draft, blueprint: Blueprint): void;
  /** The run is gone: drop what is remembered of it. */
  forget?(run: ProjectRun): void;
  /** Improves on why the main Job failed. The view has the departed pods too, and the feature's own planned status. */
  explainFailure?(failure: Failure, view: RunView): Failure;
  /** Improves on why the main Job's pods, or some of them, wait; `finding` is undefined when they are simply starting. */
  explainWait?(finding: Finding | undefined, view: RunView): Finding | undefined;
}
