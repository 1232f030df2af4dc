import type { TestContext } from 'vitest';
import { FaultProxy } from '../faults/proxy.js';
import { type Namespace, until, writeKubeconfig } from '../harness/index.js';

/** Our command line with a proxy between it and the API server, for one test. */
export async function behindProxy(ns: Namespace, afterwards: TestContext['onTestFinished']) {
  const proxy = await FaultProxy.start();
  afterwards(() => proxy.close());
  const KUBECONFIG = writeKubeconfig({ server: proxy.url, namespace: ns.name });
  return {
    proxy,
    cli: (args: string[], env = {}) => ns.cli(args, { env: { KUBECONFIG, ...env } }),
    watching: () => until('a watch to open', () => Promise.resolve(proxy.openWatches('projectruns').length > 0)),
  };
}
