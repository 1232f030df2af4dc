import type { Namespace, standInKubelet } from '../harness/index.js';

export const phases = ['Pending', 'Suspended', 'Running', 'Stopping', 'Succeeded', 'Failed', 'Cancelled'];

/**
 * Takes a new run to `phase`, as a user's patches and a kubelet would, and leaves it there.
 * The kubelet must not confirm deletions, or nothing would stay Stopping.
 */
export async function driveTo(ns: Namespace, kubelet: ReturnType<typeof standInKubelet>, name: string, phase: string) {
  const edit = (spec: object) => ns.patch('ProjectRun', name, { spec });
  if (phase === 'Pending') return ns.waitForRun(name, (run) => run.status.phase === phase && !!run.status.jobName);

  const pod = await kubelet.start(name);
  await ns.waitForRun(name, 'Running');
  if (phase === 'Succeeded' || phase === 'Failed') await kubelet.finish(pod, { exitCode: phase === 'Failed' ? 1 : 0 });
  if (phase === 'Suspended') await edit({ suspend: true });
  if (phase === 'Stopping' || phase === 'Cancelled') await edit({ cancel: true });
  if (phase === 'Suspended' || phase === 'Cancelled') {
    await ns.waitFor('Pod', pod.metadata.name, ({ metadata }) => !!metadata.deletionTimestamp);
    await kubelet.remove(pod);
  }
  return ns.waitForRun(name, phase);
}
