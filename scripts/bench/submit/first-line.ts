import type { Namespace } from '../../../test/harness/namespace.js';

/**
 * Seconds from starting `submit` until the program printed `marker`, by the container runtime's timestamp. MLflow
 * shows no output of the pod, so this is the one clock that serves both commands, and it needs no polling.
 */
export async function secondsToFirstLine(namespace: Namespace, marker: string, submit: () => Promise<any>) {
  const earlier = new Set((await namespace.list('Pod')).map(({ metadata }) => metadata.uid));
  const start = Date.now();
  const { exitCode, stderr } = await submit();
  if (exitCode !== 0) throw new Error(`The submission exited with ${exitCode}:\n${stderr}`);

  for (const { metadata, spec } of await namespace.list('Pod')) {
    if (earlier.has(metadata.uid)) continue;
    const path = namespace.path('Pod', `${metadata.name}/log?timestamps=true&container=${spec.containers[0].name}`);
    const [time, ...words] = (await namespace.request('GET', path)).split('\n')[0].split(' ');
    if (words.join(' ').startsWith(marker)) return (Date.parse(time) - start) / 1000;
  }
  throw new Error(`No new pod began its output with "${marker}": the edited code did not run`);
}
