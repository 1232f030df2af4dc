import { ApiError } from '../harness/api.js';
import { sha256 } from '../harness/digest.js';
import type { Namespace } from '../harness/namespace.js';
import { standInKubelet } from '../harness/stand-in-kubelet.js';
import { type Life, type Record, roleOf } from './record.js';

/** A Git URL or an image repository with this in it makes its pod fail. */
export const BROKEN = 'unreachable';
/** Long enough to show a run that is called stopped while its pod still runs. */
const SHUTDOWN_MS = 200;

/** The script of a main container, which this kubelet acts out. */
export const script = (seconds: number, exitCode = 0) => `sleep ${seconds}; exit ${exitCode}`;
/** Each attempt before the last runs until it is stopped, or does what `before` says. The last one succeeds. */
export const untilAttempt = (last: number, before = 'sleep infinity') =>
  `[ $PROJECTRUN_ATTEMPT -ge ${last} ] && exit; ${before}`;
/** Exits with 0 when it is told to stop. */
export const SAVES = `trap 'exit 0' TERM; sleep infinity`;
/** Is killed for memory while it has this limit. */
export const needsMoreThan = (memory: string) => `allocate ${memory}; ${script(0.2)}`;
/** The pod of the first Job gets a node, and never starts. */
export const SLOW_TO_START = `pull; ${script(0.2)}`;
export const ENDLESS = 'sleep infinity';
/** It outlasts the seconds that a deleted Job is given to settle. */
export const SLOW_TO_STOP = `trap 'sleep 5' TERM; ${ENDLESS}`;

function conductOf(pod: any) {
  const containers = JSON.stringify(pod.spec.containers);
  // Each pod reports its own digest or, unless it is asked for one, commit, as if the branch had moved, so that a second pinning shows.
  const hash = sha256(pod.metadata.uid);
  const asked = /"SOURCE_REVISION","value":"([0-9a-f]{40})"/.exec(containers)?.[1];
  const result = { prepare: asked ?? hash.slice(0, 40), build: `sha256:${hash}` }[roleOf(pod)!];
  if (result)
    return { ms: 200, ...(containers.includes(BROKEN) ? { exitCode: 1, message: BROKEN } : { message: result }) };
  const { env, resources } = pod.spec.containers[0];
  const attempt = Number(env?.find(({ name }: any) => name === 'PROJECTRUN_ATTEMPT')?.value);
  if (roleOf(pod) === 'main' && attempt >= Number(/-ge (\d+)/.exec(containers)?.[1])) return { ms: 200 };
  if (containers.includes(`allocate ${resources?.limits?.memory};`))
    return { ms: 200, exitCode: 137, reason: 'OOMKilled' };
  const [, seconds, exitCode] = /sleep ([\d.]+); exit (\d+)/.exec(containers) ?? [];
  return seconds && roleOf(pod) === 'main' ? { ms: Number(seconds) * 1000, exitCode: Number(exitCode) } : undefined;
}

/** Plays the kubelet for every pod of a namespace, unattended. Failures of its own go to `onError`. */
export function runPods(namespace: Namespace, record: Record, onError: (error: unknown) => void) {
  const kubelet = standInKubelet(namespace, { confirmDeletions: false });

  const deletion = (life: Life, ms?: number) =>
    new Promise<boolean>((resolve) => {
      const look = () => (life.gone || life.last.metadata.deletionTimestamp) && resolve(true);
      record.on(life.last.metadata.uid, look);
      look();
      if (ms !== undefined) setTimeout(resolve, ms, false);
    });

  async function run(life: Life) {
    const conduct = conductOf(life.last);
    // A pod that was deleted before it had a node cannot be bound, and needs no kubelet.
    const isSlow =
      JSON.stringify(life.last.spec).includes(SLOW_TO_START) &&
      !life.last.metadata.annotations?.['projectrun.dev/restart'];
    const pod = await (isSlow ? kubelet.bind(life.last).then(() => life.last) : kubelet.start(life.last)).catch(
      (error: unknown) => {
        if (!(error instanceof ApiError && /is being (deleted|terminated)/.test(error.message))) throw error;
      },
    );
    if (!pod) return;
    const shutdownMs = JSON.stringify(pod.spec.containers).includes(SLOW_TO_STOP) ? 5000 : SHUTDOWN_MS;
    if (await deletion(life, isSlow ? undefined : conduct?.ms)) {
      await new Promise((resolve) => setTimeout(resolve, shutdownMs));
      if (JSON.stringify(pod.spec.containers).includes(SAVES)) await kubelet.finish(pod);
    } else await kubelet.finish(pod, conduct);
    await deletion(life);
    await kubelet.remove(pod);
  }

  record.on('new Pod', (life: Life) => {
    run(life).catch((error: unknown) => {
      if (!(error instanceof ApiError && error.status === 404) && !namespace.signal.aborted) onError(error);
    });
  });
}
