import { AsyncLocalStorage } from 'node:async_hooks';
import { stringify } from 'yaml';
import type { Namespace } from './namespace.js';

/** The runs that the current test has touched, so that a failure among concurrent tests prints only its own. */
export const touchedRuns = new AsyncLocalStorage<Map<string, Namespace>>();

export function noteRun(namespace: Namespace, run?: string) {
  if (run) touchedRuns.getStore()?.set(run, namespace);
}

const clip = (text: string, lines: number) =>
  text
    .trimEnd()
    .split('\n')
    .slice(-lines)
    .map((line) => line.slice(0, 1000))
    .join('\n');

function summary({ spec, status: { conditions = [], ...status } }: any) {
  const brief = conditions.map((entry: any) => `${entry.type}=${entry.status} (${entry.reason})`).join(', ');
  return clip(`spec: ${JSON.stringify(spec)}\n${stringify({ status: { ...status, conditions: brief } })}`, 100);
}

async function describePod(namespace: Namespace, pod: any) {
  const { phase, reason, message, initContainerStatuses = [], containerStatuses = [] } = pod.status;
  const lines = [`Pod ${pod.metadata.name}: ${[phase, reason, message].filter(Boolean).join(' ')}`];
  for (const { name, state } of [...initContainerStatuses, ...containerStatuses]) {
    lines.push(`  container ${name}: ${JSON.stringify(state)}`);
    lines.push(clip(await namespace.podLog(pod, name).catch(() => ''), 30));
  }
  return lines.filter(Boolean).join('\n');
}

/** A run, its pods with their output, and the events of both. */
export async function describeRun(namespace: Namespace, name: string) {
  const [run, jobs, pods] = await Promise.all([
    namespace.get('ProjectRun', name),
    namespace.jobs(name),
    namespace.pods(name),
  ]);
  const names = [name, ...[...jobs, ...pods].map((child) => child.metadata.name)];
  const events = (await Promise.all(names.map((object) => namespace.events(object)))).flat();
  return [
    `--- Run ${namespace.name}/${name}`,
    run ? summary(run) : 'does not exist',
    ...jobs.map((job) => `Job ${job.metadata.name}: ${JSON.stringify(job.status)}`),
    ...(await Promise.all(pods.slice(0, 5).map((pod) => describePod(namespace, pod)))),
    ...events.map((event) => `Event on ${event.involvedObject.kind}: ${event.reason}: ${event.message}`),
  ].join('\n');
}

/** The operator's lines about these runs, and those about no run in particular. */
export function describeLog(log: string, runs: string[]) {
  const relevant = log
    .split('\n')
    .filter((line) => !line.includes('"namespace"') || runs.some((run) => line.includes(run)));
  return `--- The operator's log\n${clip(relevant.join('\n'), 40)}`;
}
