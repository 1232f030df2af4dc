import { setTimeout as sleep } from 'node:timers/promises';
import { pathOf } from '../../kube/resources.js';
import { KINDS, type CliKind } from '../kinds.js';
import type { ClusterOptions } from '../options.js';
import { connect, type Session } from '../session.js';

/** The prompt is frozen for this long at most. */
const DEADLINE_MS = 3000;

interface Table {
  rows: { cells: [name: string, ...rest: unknown[]] }[];
}

/** None of a kind that the cluster does not tell of in time, for whatever reason. */
export async function runNames(cluster: ClusterOptions, nouns: string[]): Promise<string[]> {
  const [session, late] = [connect(cluster), sleep<string[]>(DEADLINE_MS, [], { ref: false })];
  const lists = KINDS.filter(({ noun }) => nouns.includes(noun)).map((kind) =>
    Promise.race([session.then((each) => list(each, kind)).catch(() => []), late]),
  );
  return (await Promise.all(lists)).flat();
}

/** A table without its objects is the least that the server can send, and version 0 has it read from its cache. */
async function list({ client, namespace }: Session, { resource, prefix }: CliKind): Promise<string[]> {
  const { text } = await client.connection.send({
    method: 'GET',
    path: pathOf(resource, { namespace }, { includeObject: 'None', resourceVersion: 0 }),
    headers: { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' },
    timeoutMs: DEADLINE_MS,
  });
  // A shell puts a name on the command line as it is.
  const names = (JSON.parse(text) as Table).rows.map(({ cells: [name] }) => name);
  return names.filter((name) => /^[a-z\d.-]+$/.test(name)).map((name) => prefix + name);
}
