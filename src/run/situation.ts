import type { RunSpec } from '../api/run-spec.js';
import type { Action } from '../kube/actions.js';
import type { Job } from '../kube/objects.js';
import type { Feature, Plan, RunView } from './feature.js';

/** Something that went wrong in this reconcile. */
export interface Trouble {
  error: unknown;
  /** The write that failed, if it was one. */
  action?: Action;
}

/** What one feature wants, or why it cannot say. */
export interface Advice {
  feature: Feature;
  plan: Plan;
  trouble?: Trouble;
}

/** Everything that a decision is made from. */
export interface Situation extends Omit<RunView, 'draft'> {
  /** While a run with a template has not stored the merge: the merge, or that the template is missing. */
  unresolved?: { merged?: RunSpec };
  /** A cancel was seen, though it may have been reverted since. */
  wasCancelled?: true;
  /** Of the culprit that a first decision named. */
  logTail?: string;
  /** Jobs that claim to be the run's but are not the recorded one: a deposed leader made them late. */
  strays: Job[];
  /** From the features that apply, in their order. */
  advice: Advice[];
  /** Of the run's own actions and checks. */
  trouble?: Trouble;
}
