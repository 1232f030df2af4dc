import { expect, test } from 'vitest';
import { argoHealth } from '../support/argocd.js';

const object = (kind: string, status?: object, generation = 1) => ({
  kind,
  metadata: { name: 'x', generation },
  status: status && { observedGeneration: 1, ...status },
});

test.each([
  ['Pending', 'Progressing', 'Progressing'],
  ['Suspended', 'Suspended', 'Progressing'],
  ['Running', 'Progressing', 'Progressing'],
  ['Stopping', 'Progressing', 'Progressing'],
  ['Succeeded', 'Healthy', 'Healthy'],
  ['Failed', 'Degraded', 'Degraded'],
  ['Cancelled', 'Degraded', 'Degraded'],
])('a %s run or sweep is %s, and %s just after an edit', async (phase, health, afterEdit) => {
  const status = { phase, reason: 'Why', message: 'container "main" said ü\n' + 'more' };
  for (const kind of ['ProjectRun', 'RunSweep']) {
    expect(await argoHealth(object(kind, status))).toEqual({ status: health, message: `Why: ${status.message}` });
    expect(await argoHealth(object(kind, status, 2))).toMatchObject({ status: afterEdit });
  }
});

test('without a message, the reason stands alone', async () => {
  const health = await argoHealth(object('ProjectRun', { phase: 'Succeeded', reason: 'Completed', message: '' }));
  expect(health.message).toBe('Completed');
});

test.each([
  ['Pending', 'Progressing'],
  ['Ready', 'Healthy'],
  ['Expired', 'Healthy'],
  ['Failed', 'Degraded'],
])('a %s viewer is %s, and Progressing just after an edit', async (phase, health) => {
  expect(await argoHealth(object('RunViewer', { phase }))).toEqual({ status: health, message: phase });
  expect(await argoHealth(object('RunViewer', { phase }, 2))).toMatchObject({ status: 'Progressing' });
});

test.each([
  [{ Ready: 'True' }, 'Healthy', 'Next at 02:00'],
  [{ Ready: 'True', LastSucceeded: 'True' }, 'Healthy', 'Next at 02:00'],
  [{ Ready: 'True', LastSucceeded: 'False' }, 'Degraded', 'LastSucceeded'],
  [{ Ready: 'True', LastSucceeded: 'False', Suspended: 'True' }, 'Healthy', 'Suspended'],
  [{ Ready: 'False', Stalled: 'True' }, 'Degraded', 'Stalled'],
  [{ Ready: 'False', Reconciling: 'True' }, 'Progressing', 'Reconciling'],
])('a schedule with %j is %s', async (holds, health, message) => {
  const conditions = Object.entries(holds).map(([type, status]) => ({ type, status, message: type }));
  const schedule = object('RunSchedule', { conditions, nextScheduleTime: '02:00' });
  expect(await argoHealth(schedule)).toEqual({ status: health, message });
});

test.each(['ProjectRun', 'RunSchedule', 'RunSweep', 'RunViewer'])(
  'a %s that the operator has not seen is Progressing',
  async (kind) => {
    const waiting = { status: 'Progressing', message: 'Waiting for the operator' };
    expect(await argoHealth(object(kind))).toEqual(waiting);
    expect(await argoHealth(object(kind, { observedGeneration: -1 }))).toEqual(waiting);
  },
);
