import { expect, test } from 'vitest';
import { createMetrics } from '../../../src/operator/metrics.js';

const run = (namespace: string, phase?: string, reason?: string) => ({
  metadata: { namespace },
  status: phase ? { phase, reason } : undefined,
});

function setUp() {
  const state = {
    runs: [run('a', 'Running'), run('a', 'Running'), run('b'), run('b', 'Pending', 'Queued')],
    leader: true,
  };
  const metrics = createMetrics({
    runs: () => state.runs,
    queueDepths: () => ({ runs: 3 }),
    isLeader: () => state.leader,
  });
  const series = async (prefix: string) =>
    (await metrics.registry.metrics()).split('\n').filter((line) => line.startsWith(prefix));
  return { state, metrics, series };
}

test('runs are counted at scrape time, and a deleted namespace leaves no series', async () => {
  const { state, series } = setUp();
  expect(await series('projectrun_runs{')).toEqual([
    'projectrun_runs{namespace="a",phase="Running"} 2',
    'projectrun_runs{namespace="b",phase="Pending"} 2',
  ]);
  expect(await series('projectrun_pending_runs')).toEqual([
    'projectrun_pending_runs{reason="Starting"} 1',
    'projectrun_pending_runs{reason="Queued"} 1',
  ]);
  state.runs = [run('a', 'Failed')];
  expect(await series('projectrun_runs{')).toEqual(['projectrun_runs{namespace="a",phase="Failed"} 1']);
});

test('a standby reports no runs, so that a sum counts each once', async () => {
  const { state, series } = setUp();
  expect(await series('projectrun_leader')).toEqual(['projectrun_leader 1']);
  state.leader = false;
  expect(await series('projectrun_leader')).toEqual(['projectrun_leader 0']);
  expect(await series('projectrun_runs{')).toEqual([]);
});

test('any number of reasons makes a bounded number of series, and none is lost', async () => {
  const { metrics, series } = setUp();
  for (let i = 0; i < 1000; i++) metrics.runEnded('Failed', `Reason${i}`, undefined);
  metrics.runEnded('Failed', 'OOMKilled', 5);
  const endings = await series('projectrun_runs_ended_total');
  expect(endings.length).toBeLessThanOrEqual(65);
  expect(endings.reduce((sum, line) => sum + Number(line.split(' ')[1]), 0)).toBe(1001);
  expect(endings).toContain('projectrun_runs_ended_total{phase="Failed",reason="OOMKilled"} 1');
  expect(await series('projectrun_run_duration_seconds_count{phase="Failed"}')).toEqual([expect.stringMatching(/ 1$/)]);
});

test('the released names and labels are all there', async () => {
  const { metrics, series } = setUp();
  metrics.runStarted(2);
  metrics.queueDelay('runs', 0.1);
  metrics.reconciled('runs', 0.1, true);
  metrics.apiRequest('create', 'jobs', 201);
  metrics.watchRestarted('pods', 'expired');
  expect(await series('projectrun_')).toEqual(
    expect.arrayContaining([
      'projectrun_run_start_seconds_sum 2',
      'projectrun_queue_depth{queue="runs"} 3',
      'projectrun_queue_delay_seconds_count{queue="runs"} 1',
      'projectrun_reconcile_duration_seconds_count{queue="runs"} 1',
      'projectrun_reconcile_errors_total{queue="runs"} 1',
      'projectrun_api_requests_total{verb="create",resource="jobs",code="201"} 1',
      'projectrun_watch_restarts_total{resource="pods",cause="expired"} 1',
    ]),
  );
});
