import { afterAll, beforeAll } from 'vitest';
import { standInKubelet, useNamespace } from '../harness/index.js';
import { startLogNode } from './log-node.js';

/** A namespace for this file's tests, whose pods are played by a stand-in kubelet on a node that serves their logs. */
export async function useLoggedNamespace(options: { confirmDeletions?: boolean } = {}) {
  const node = await startLogNode();
  afterAll(() => node.stop());
  const ns = useNamespace();
  // Its watch can start only once the namespace exists.
  const kubelet = {} as ReturnType<typeof standInKubelet>;
  beforeAll(() => void Object.assign(kubelet, standInKubelet(ns, { ...options, node: node.name })));
  return { ns, node, kubelet };
}
