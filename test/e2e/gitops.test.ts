import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, shellRun, useNamespace } from '../harness/index.js';
import { helm } from '../support/manifests.js';

const ns = useNamespace();

function release(name: string, script: string, spec: object = {}) {
  const values = `spec=${JSON.stringify(shellRun(name, script, spec).spec)}`;
  const chart = join(import.meta.dirname, 'fixtures/run-chart');
  // Far longer than the test may take: Helm must return on the run's status, not on its own timeout.
  return helm(['upgrade', '--install', name, chart, '--wait', '--timeout=1h', '--set-json', values], ns.kubeconfig);
}
const phaseOf = async (name: string) => (await ns.get('ProjectRun', name)).status.phase;

test.concurrent('helm --wait returns when the run has succeeded, and an upgrade does not run it again', async () => {
  expect(await release('good', 'sleep 3')).toMatchObject({ exitCode: 0 });
  expect(await phaseOf('good')).toBe('Succeeded');
  const [pod] = await ns.pods('good');

  expect(await release('good', 'sleep 3', { ttlAfterFinished: '1d' })).toMatchObject({ exitCode: 0 });
  expect((await ns.pods('good')).map(({ metadata }) => metadata.uid)).toEqual([pod.metadata.uid]);
});

test.concurrent('helm --wait fails when the run fails', async () => {
  expect(await release('bad', 'exit 3')).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/bad.*Failed/) });
  expect(await phaseOf('bad')).toBe('Failed');
});

test.concurrent('helm --wait fails when the run is cancelled', async () => {
  const installing = release('dropped', 'sleep 3600');
  await ns.waitForRun('dropped', 'Running');
  await ns.patch('ProjectRun', 'dropped', { spec: { cancel: true } });
  expect(await installing).toMatchObject({ exitCode: 1 });
  expect(await phaseOf('dropped')).toBe('Cancelled');
});

test.concurrent('the GitOps example runs two runs from one template, and holds the third', async () => {
  await ns.kubectl(['apply', '--server-side', '-k', join(ROOT, 'examples/gitops')]);
  await ns.waitForRun('baseline-1', 'Succeeded');
  await ns.waitForRun('lower-rate-1', 'Succeeded');
  await ns.waitForRun('higher-rate-1', 'Suspended');
  expect(await ns.logs('baseline-1')).toContain('10 epochs at rate 0.01');
  expect(await ns.logs('lower-rate-1')).toContain('10 epochs at rate 0.001');
});
