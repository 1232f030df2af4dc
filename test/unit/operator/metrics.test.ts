import { expect, test } from 'vitest';
import { offlineRuntime } from '../../../src/controller/kind.js';
import { managerMetrics } from '../../../src/controller/metrics.js';
import { RunReporter } from '../../../src/kinds/run/reporter.js';
import { apiRequestCounter, createRegistry } from '../../../src/operator/server.js';
import { aRun, at } from '../kinds/run/builders.js';

const run = (namespace: string, phase?: string, reason?: string) => ({
  metadata: { namespace },
  status: phase ? { phase, reason } : undefined,
});

function setUp() {
  const state = {
    runs: [run('a', 'Running'), run('a', 'Running'), run('b'), run('b', 'Pending', 'Queued')],
    leader: true,
  };
  const isLeading = () => state.leader;
  const reporter = new RunReporter({ ...offlineRuntime, isLeading, cache: { all: () => state.runs } as any });
  const report = (status: object) => reporter.onStatusChange({}, { ...aRun(), status });
  const [manager, requests] = [managerMetrics(() => [['runs', 3]]), apiRequestCounter()];
  const registry = createRegistry([...reporter.metrics, ...manager.all, requests], isLeading);
  const series = async (prefix: string) =>
    (await registry.metrics()).split('\n').filter((line) => line.startsWith(prefix));
  return { state, report, manager, requests, series };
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
  const { report, series } = setUp();
  for (let i = 0; i < 1000; i++) report({ phase: 'Failed', reason: `Reason${i}` });
  report({ phase: 'Failed', reason: 'OOMKilled', runningSeconds: 5 });
  const endings = await series('projectrun_runs_ended_total');
  expect(endings.length).toBeLessThanOrEqual(65);
  expect(endings.reduce((sum, line) => sum + Number(line.split(' ')[1]), 0)).toBe(1001);
  expect(endings).toContain('projectrun_runs_ended_total{phase="Failed",reason="OOMKilled"} 1');
  expect(await series('projectrun_run_duration_seconds_count{phase="Failed"}')).toEqual([expect.stringMatching(/ 1$/)]);
});

test('the released names and labels are all there', async () => {
  const { report, manager, requests, series } = setUp();
  report({ phase: 'Running', startTime: at(2) });
  manager.workDone('runs', { waitedSeconds: 0.1, tookSeconds: 0.1, failed: true });
  requests.inc({ verb: 'create', resource: 'jobs', code: 201 });
  manager.watchRestarted('pods', 'expired');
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
