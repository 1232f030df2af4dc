import { describe, expect, test } from 'vitest';
import { whyFailed, whyPodFailed } from '../../../../src/workload/diagnosis/failure.js';
import { lingeringSidecar } from '../../../../src/workload/diagnosis/waiting.js';
import { at, exited, failedJob, podWith, running, waiting } from '../../../support/pod-builders.js';

const failed = (containers, more = {}) => podWith({ phase: 'Failed', containers, ...more });
const deletedAt = (seconds) => ({ deletionTimestamp: at(seconds + 30), deletionGracePeriodSeconds: 30 });
const outOfMemory = (more = {}) => exited(137, { reason: 'OOMKilled', ...more });

describe('a pod', () => {
  test.each([
    [exited(3), 'NonZeroExit', 'container "main" exited with code 3'],
    [exited(127), 'NonZeroExit', 'container "main" exited with code 127 (command not found)'],
    [
      exited(1, { message: 'Traceback\nValueError: no\n' }),
      'NonZeroExit',
      'container "main" exited with code 1: ValueError: no',
    ],
    [outOfMemory(), 'OOMKilled', 'container "main" ran out of memory; request what it needs'],
    [
      { ...outOfMemory(), spec: { resources: { limits: { memory: '512Mi' } } } },
      'OOMKilled',
      'container "main" went over its memory limit of 512Mi',
    ],
  ])('%#', (main, reason, message) => {
    expect(whyPodFailed(failed({ main }), 'main')).toMatchObject({ reason, message });
  });

  test('the main container is blamed before another, and a sidecar never', () => {
    const init = { proxy: { ...exited(143), spec: { restartPolicy: 'Always' } } };
    const blamed = (main) => whyPodFailed(failed({ other: exited(1), main }, { init }), 'main')?.culprit?.container;
    expect([blamed(exited(2)), blamed(exited(0))]).toEqual(['main', 'other']);
  });

  test('a container that the kubelet never started is not blamed', () => {
    const pod = failed({ main: exited(137, { reason: 'ContainerStatusUnknown' }) }, { init: { fetch: exited(4) } });
    expect(whyPodFailed(pod, 'main')?.message).toBe('init container "fetch" exited with code 4');
  });

  test('a restarted container is explained by its last instance, whose log is asked for', () => {
    const restarted = (now) =>
      podWith({
        phase: 'Running',
        spec: { restartPolicy: 'OnFailure' },
        containers: { main: { ...now, lastState: exited(2).state } },
      });
    expect(whyPodFailed(restarted(running), 'main')).toMatchObject({ exitCode: 2, culprit: { previous: true } });
    expect(whyPodFailed(restarted(waiting('CrashLoopBackOff')), 'main')?.culprit).toEqual({
      pod: 'pod',
      container: 'main',
    });
    expect(whyPodFailed(restarted(exited(0)), 'main')).toBeUndefined();
  });

  test('an eviction outranks the exit code that came of it', () => {
    const conditions = [
      { type: 'DisruptionTarget', status: 'True', reason: 'PreemptionByScheduler', message: 'for another' },
    ];
    const pod = failed({ main: exited(143) }, { spec: { nodeName: 'n1' }, status: { conditions } });
    expect(whyPodFailed(pod, 'main')).toMatchObject({
      reason: 'Evicted',
      message: 'the pod was preempted on node "n1": for another',
      exitCode: 143,
    });
  });

  test('the signal of a deletion is no failure, and an exit before it is', () => {
    expect(whyPodFailed(failed({ main: exited(143) }, { metadata: deletedAt(4) }), 'main')).toBeUndefined();
    expect(whyPodFailed(failed({ main: exited(1) }, { metadata: deletedAt(6) }), 'main')?.exitCode).toBe(1);
  });

  test('that holds once the kubelet has confirmed the deletion, which overwrites its time', () => {
    const metadata = { deletionTimestamp: at(8), deletionGracePeriodSeconds: 0 };
    const reasons = [exited(137), exited(143), outOfMemory(), exited(1)].map(
      (main) => whyPodFailed(failed({ main }, { metadata }), 'main')?.reason,
    );
    expect(reasons).toEqual([undefined, undefined, 'OOMKilled', 'NonZeroExit']);
  });
});

describe('a Job', () => {
  const attempt = (name, created, main) => failed({ main }, { name, metadata: { creationTimestamp: at(created) } });
  const blamed = (pods) => [pods, pods.toReversed()].map((order) => whyFailed(failedJob(), order, 'main').culprit?.pod);

  test('of attempts in a row, the last explains', () => {
    const pods = [attempt('first', 0, outOfMemory()), attempt('second', 5, exited(1, { finishedAt: at(20) }))];
    expect(blamed(pods)).toEqual(['second', 'second']);
  });

  test('of ranks side by side, the first to fail explains', () => {
    const pods = [attempt('rank-0', 0, exited(1, { finishedAt: at(9) })), attempt('rank-1', 0, exited(2))];
    expect(blamed(pods)).toEqual(['rank-1', 'rank-1']);
  });

  test('in the same second, running out of memory is the cause', () => {
    expect(blamed([attempt('rank-0', 0, exited(1)), attempt('rank-1', 0, outOfMemory())])).toEqual([
      'rank-1',
      'rank-1',
    ]);
  });

  test('a deadline is a time-out, with the log of the pod that ran', () => {
    const pod = podWith({ phase: 'Running', containers: { main: running } });
    expect(whyFailed(failedJob('DeadlineExceeded'), [pod], 'main')).toMatchObject({
      reason: 'TimedOut',
      culprit: { pod: 'pod' },
    });
  });

  test("with no pods the Job's own reason stands, and is never empty", () => {
    expect(whyFailed(failedJob('FailedIndexes'), [], 'main').reason).toBe('FailedIndexes');
    expect(whyFailed(failedJob('', ''), [], 'main').reason).toBe('Failed');
  });
});

test.each([
  ['after success', exited(0), running, 'Never', true],
  ['after a failure', exited(1), running, 'Never', true],
  ['not while main will restart', exited(1), running, 'OnFailure', false],
  ['not while main runs', running, running, 'Never', false],
  ['not when it has ended too', exited(0), exited(0), 'Never', false],
])('a sidecar lingers %s', (_, main, proxy, restartPolicy, lingers) => {
  const pod = podWith({ phase: 'Running', containers: { main, proxy }, spec: { restartPolicy } });
  expect(lingeringSidecar(pod, 'main')?.reason).toBe(lingers ? 'SidecarStillRunning' : undefined);
});
