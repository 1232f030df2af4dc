import { setTimeout as sleep } from 'node:timers/promises';
import { projectRuns } from '../../api/kinds.js';
import { pathOf } from '../../kube/resources.js';
import type { ClusterOptions } from '../options.js';
import { connect } from '../session.js';

/** The prompt is frozen for this long at most. */
const DEADLINE_MS = 3000;

interface Table {
  rows: { cells: [name: string, ...rest: unknown[]] }[];
}

/** None if the cluster does not tell in time, for whatever reason. */
export function runNames(cluster: ClusterOptions): Promise<string[]> {
  return Promise.race([list(cluster).catch(() => []), sleep(DEADLINE_MS, [], { ref: false })]);
}

/** A table without its objects is the least that the server can send, and version 0 has it read from its cache. */
async function list(cluster: ClusterOptions): Promise<string[]> {
  const { client, namespace } = await connect(cluster);
  const { text } = await client.connection.send({
    method: 'GET',
    path: pathOf(projectRuns, { namespace }, { includeObject: 'None', resourceVersion: 0 }),
    headers: { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' },
    timeoutMs: DEADLINE_MS,
  });
  // A shell puts a name on the command line as it is.
  return (JSON.parse(text) as Table).rows.map(({ cells: [name] }) => name).filter((name) => /^[a-z\d.-]+$/.test(name));
}
