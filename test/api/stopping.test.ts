import { describe, expect, test } from 'vitest';
import { calls } from '../faults/call.js';
import { FaultProxy } from '../faults/proxy.js';
import { shellRun, standInKubelet, startOperator, useNamespace } from '../harness/index.js';

describe('a stop that cannot finish', () => {
  const ns = useNamespace();

  test('names the node that does not answer, and ends when it does', async () => {
    const kubelet = standInKubelet(ns, { confirmDeletions: false });
    await ns.create(shellRun('stranded', 'sleep 999'));
    const pod = await kubelet.start('stranded');
    await ns.patch('ProjectRun', 'stranded', { spec: { cancel: true } });
    const run = await ns.waitForRun('stranded', ({ status }: any) => status?.message?.includes('node "'));
    expect(run.status.phase).toBe('Stopping');
    expect(run.status.message).toContain((await ns.get('Pod', pod.metadata.name)).spec.nodeName);
    await kubelet.remove(pod);
    await ns.waitForRun('stranded', 'Cancelled');
  });
});

describe.for([
  ['true', 'last words'],
  ['false', undefined],
])('--log-tail=%s', ([flag, logTail]) => {
  const ns = useNamespace({ operator: false });

  test('decides whether the log reaches status', async ({ onTestFinished }) => {
    const proxy = await FaultProxy.start();
    proxy.always(calls('get', 'pods/log'), ({ response }) => response.end('last words\n'));
    const operator = await startOperator({ namespaces: [ns.name], server: proxy.url, args: [`--log-tail=${flag}`] });
    onTestFinished(() => operator.stop().then(() => proxy.close()));
    const kubelet = standInKubelet(ns);
    await ns.create(shellRun('fails', 'exit 1'));
    await kubelet.finish(await kubelet.start('fails'), { exitCode: 1 });
    expect((await ns.waitForRun('fails', 'Failed')).status.logTail).toBe(logTail);
  });
});
