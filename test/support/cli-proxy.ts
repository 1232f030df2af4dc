import { readFileSync } from 'node:fs';
import type { TestContext } from 'vitest';
import { FaultProxy } from '../faults/proxy.js';
import { credentials, type Namespace, until, writeKubeconfig } from '../harness/index.js';

/** Our command line with a proxy between it and the API server, for one test. */
export async function behindProxy(ns: Namespace, afterwards: TestContext['onTestFinished']) {
  const { server, ca, keyFile } = credentials();
  const proxy = await FaultProxy.start({ url: server, ca, cert: ca, key: readFileSync(keyFile, 'utf8') });
  afterwards(() => proxy.close());
  const KUBECONFIG = writeKubeconfig({ server: proxy.url, namespace: ns.name });
  return {
    proxy,
    cli: (args: string[], env = {}) => ns.cli(args, { env: { KUBECONFIG, ...env } }),
    watching: () => until('a watch to open', () => Promise.resolve(proxy.openWatches('projectruns').length > 0)),
  };
}
