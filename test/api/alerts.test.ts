import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ROOT, scratchDir } from '../harness/index.js';
import { promtool } from '../support/manifests.js';

const dir = scratchDir('alerts');

function save(name: string, content: object) {
  writeFileSync(join(dir, name), JSON.stringify(content));
  return join(dir, name);
}

const { spec } = parse(readFileSync(join(ROOT, 'manifests/monitoring/alerts/rules.yaml'), 'utf8'));
const rules = save('rules.json', spec);

const leader = 'projectrun_leader{namespace="ops",pod="a"}';
const errors = 'projectrun_reconcile_errors_total{queue="runs"}';
const quick = 'projectrun_queue_delay_seconds_bucket{queue="runs",le="10"}';
const throttled = 'projectrun_api_requests_total{code="429"}';
const stopping = 'projectrun_runs{namespace="a",phase="Stopping"}';
const failed = 'projectrun_runs_ended_total{phase="Failed"}';
const failing = 'projectrun_schedule_failing{namespace="a",schedule="nightly"}';
const overdue = 'projectrun_schedule_overdue_seconds{namespace="a",schedule="nightly"}';

// Ninety minutes of a busy operator with its share of passing troubles.
const healthy = {
  [leader]: '1x85 0x2 1x3',
  'projectrun_leader{namespace="ops",pod="b"}': '0x90',
  'projectrun_reconcile_duration_seconds_count{queue="runs"}': '0+100x90',
  [errors]: '0+2x90',
  [quick]: '0+99x90',
  'projectrun_queue_delay_seconds_bucket{queue="runs",le="60"}': '0+100x90',
  'projectrun_queue_delay_seconds_bucket{queue="runs",le="+Inf"}': '0+100x90',
  'projectrun_api_requests_total{code="200"}': '0+100x90',
  'projectrun_api_requests_total{code="409"}': '0+50x90',
  [throttled]: '0+1x90',
  [stopping]: '_x80 1x10',
  'projectrun_runs_ended_total{phase="Succeeded"}': '0+5x90',
  [failed]: '0+1x90',
  [failing]: '0x85 1x5',
  [overdue]: '0x70 0+60x20',
};

const cases: [string, Record<string, string>, string?][] = [
  ['all is well', {}],
  ['only standbys are left', { [leader]: '1x60 0x30' }, 'ProjectRunNoLeader'],
  [
    'no replica answers',
    { [leader]: '1x60', 'projectrun_leader{namespace="ops",pod="b"}': '0x60' },
    'ProjectRunNoLeader',
  ],
  ['half the reconciles fail', { [errors]: '0+50x90' }, 'ProjectRunReconcileErrors'],
  ['most work waits long', { [quick]: '0+10x90' }, 'ProjectRunQueueSlow'],
  ['the API server throttles', { [throttled]: '0+50x90' }, 'ProjectRunApiErrors'],
  ['a run never stops', { [stopping]: '1x90' }, 'ProjectRunStuckStopping'],
  ['most runs fail', { [failed]: '0+10x90' }, 'ProjectRunMostRunsFail'],
  ['a schedule fails', { [failing]: '1x90' }, 'ProjectRunScheduleFailed'],
  ['a schedule starts nothing', { [overdue]: '0+60x90' }, 'ProjectRunScheduleOverdue'],
];

test('promtool accepts the rules, and each has a case', async () => {
  expect(await promtool(['check', 'rules', '--lint-fatal', rules])).toMatchObject({ exitCode: 0 });
  const alerts = spec.groups.flatMap((group: any) => group.rules.map((rule: any) => rule.alert));
  expect(new Set(cases.flatMap(([, , alert]) => alert ?? []))).toEqual(new Set(alerts));
});

test.concurrent.for(cases)('when %s, the right alerts fire', async ([name, changes, alert]) => {
  const file = save(`${name}.json`, {
    rule_files: [rules],
    tests: [
      {
        interval: '1m',
        input_series: Object.entries({ ...healthy, ...changes }).map(([series, values]) => ({ series, values })),
        promql_expr_test: [
          {
            expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
            eval_time: '88m',
            exp_samples: alert ? [{ labels: `{alertname="${alert}"}`, value: 1 }] : [],
          },
        ],
      },
    ],
  });
  expect((await promtool(['test', 'rules', file])).all).toContain('SUCCESS');
});
