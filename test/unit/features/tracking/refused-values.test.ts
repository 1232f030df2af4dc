import { describe, expect, test } from 'vitest';
import { projectRuns } from '../../../../src/api/kinds.js';
import { TRACKING_FINALIZER } from '../../../../src/api/labels.js';
import { MlflowClient } from '../../../../src/features/tracking/client.js';
import { planTracking, statusToSend } from '../../../../src/features/tracking/plan.js';
import { problemWithReply } from '../../../../src/features/tracking/problem.js';
import { updateRun } from '../../../../src/features/tracking/sync.js';
import { emptyCache } from '../../../../src/kube/cache.js';
import { aRun, at, ms } from '../../kinds/run/builders.js';

const link = { runId: 'r', experimentId: '0' };

describe('an ending whose parameters are answered with', () => {
  async function end(status: number, json?: object) {
    const written: any[] = [];
    const transport: any = {
      get: () => Promise.resolve({ run: { info: { lifecycle_stage: 'active' } } }),
      post(path: string, body: any) {
        if (body.params?.length) return Promise.reject(problemWithReply('http://m', { status, text: '', json }));
        if (path !== 'runs/search') written.push(body.status ?? body.tags);
        return Promise.resolve({});
      },
    };
    const state = { status: 'FAILED' as const, params: { alpha: '1' }, tags: { why: 'OOMKilled' } };
    const sent = updateRun(new MlflowClient(transport), link, { uid: 'u', startTime: 0 }, state);
    return { problem: await sent.catch((error: unknown) => error), written };
  }

  test.each([
    [400, { error_code: 'INVALID_PARAMETER_VALUE', message: 'alpha is taken' }, 'alpha is taken'],
    [403, undefined, 'denies'],
    [413, undefined, 'HTTP 413'],
  ])('%i is written, after its tags', async (status, json, words) => {
    const { problem, written } = await end(status, json);
    expect(written).toEqual([[{ key: 'why', value: 'OOMKilled' }], 'FAILED']);
    expect(problem).toMatchObject({ reason: 'ValuesRefused', message: expect.stringContaining(words) });
  });

  test.each([408, 429, 503])('%i waits for the next try', async (status) => {
    expect(await end(status)).toMatchObject({ problem: { reason: 'Unreachable' }, written: [] });
  });
});

describe('a run with refused values', () => {
  const settings: any = { namespaces: [], deletionTimeoutMs: 1000 };
  const refused = { type: 'Tracked', status: 'False', reason: 'ValuesRefused', message: 'alpha is taken' };
  const viewIn = (status: object): any => ({
    run: aRun({}, { finalizers: [TRACKING_FINALIZER] }),
    spec: { tracking: {} },
    status: { jobName: 'train-1', tracking: link, conditions: [refused], ...status },
    cache: emptyCache,
    now: ms(60),
  });
  const running = viewIn({ phase: 'Running' });
  const ended = viewIn({ phase: 'Failed', reason: 'OOMKilled', finishTime: at(50) });

  test('is tried again while it runs, and its ending is still to be sent', () => {
    expect(statusToSend(running, settings)).toBe(running.status);
    const plan = planTracking(projectRuns, running, settings, undefined);
    expect(plan.actions).toEqual([]);
    expect(plan.conditions!(running.status)).toMatchObject([refused]);
    expect(plan.conditions!(ended.status)).toMatchObject([{ reason: 'Syncing' }]);
  });

  test('comes to rest once the ending is written, and still says what was refused', () => {
    expect(statusToSend(ended, settings)).toBeUndefined();
    const plan = planTracking(projectRuns, ended, settings, undefined);
    expect(plan.conditions!(ended.status)).toMatchObject([refused]);
    expect(plan.actions).toMatchObject([
      { patch: expect.arrayContaining([expect.objectContaining({ op: 'remove' })]) },
    ]);
  });
});
