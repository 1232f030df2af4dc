import type { KubeEvent } from '../../kube/objects.js';

/** Why something waits. The message stays the same while the cause does, so that status is not written for nothing. */
export interface Finding {
  reason: string;
  message: string;
  /** The cause can never clear. */
  fatal?: boolean;
}

/** Why something failed. */
export interface Failure {
  reason: string;
  message: string;
  exitCode?: number;
  /** The container whose log tells the most; with `previous`, its instance before the last restart. */
  culprit?: { pod: string; container: string; previous?: boolean };
}

/** The latest Warning Event of an object. Its cause may have cleared since. */
export type WarningOf = (uid: string) => KubeEvent | undefined;

/**
 * Keeps what status already says when a finding only repeats the start of it. Before Kubernetes 1.32 the kubelet
 * leaves out the cause of a failed pull for as long as it backs off.
 */
export function keepDetail(finding: Finding, previous: Partial<Finding> | undefined): Finding {
  const told = previous?.reason === finding.reason ? previous.message : undefined;
  return told?.startsWith(`${finding.message}: `) ? { ...finding, message: told } : finding;
}
