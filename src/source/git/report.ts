import { createHash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import type { KubeClient } from '../../kube/client.js';
import type { Pod } from '../../kube/objects.js';
import { maxMlprojectBytes } from '../../project/mlproject.js';
import { FETCHER } from '../../run/resources.js';

export interface Report {
  commit: string;
  /** The SHA-256 of the MLproject that the pod's log holds. */
  mlprojectHash?: string;
  /** Set when the revision named a branch. */
  branch?: string;
}

export function parseReport(message: string): Report | undefined {
  return /^(?<commit>[0-9a-f]{40})(?: (?<mlprojectHash>[0-9a-f]{64}))?(?<branch> branch)?$/.exec(message)?.groups as
    Report | undefined;
}

/** The MLproject in a prepare pod's log; undefined unless it is there whole. */
export async function readMlproject(client: KubeClient, pod: Pod, hash: string): Promise<Buffer | undefined> {
  // Base64 in lines takes a little over four thirds.
  const query = { container: FETCHER, limitBytes: maxMlprojectBytes * 1.5 };
  const file = Buffer.from(await text(await client.logs(pod.metadata, { query })), 'base64');
  const isWhole = file.length <= maxMlprojectBytes && createHash('sha256').update(file).digest('hex') === hash;
  return isWhole ? file : undefined;
}
