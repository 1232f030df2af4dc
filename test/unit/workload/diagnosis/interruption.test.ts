import { describe, expect, test } from 'vitest';
import { Store } from '../../../../src/kube/store.js';
import { Warnings } from '../../../../src/kube/warnings.js';
import { interruptionOf, probeKill, withStopEvents } from '../../../../src/workload/diagnosis/interruption.js';
import { falseSuccess } from '../../../../src/workload/diagnosis/success.js';
import { podWatch } from '../../../../src/workload/watches.js';
import { at, exited, podWith } from '../../../support/pod-builders.js';

const HELD = 'projectrun.dev/ending';
const UNCOUNTED = 'batch.kubernetes.io/job-tracking';

/** Its program exited with 0 at second 5. `seen` is the generation that the kubelet had by then; a deletion makes it 2. */
function podThat({ deleted, confirmed, seen, disrupted, sidecar, finalizers = [HELD], index, name }: any) {
  const deletion =
    confirmed === undefined
      ? { deletionTimestamp: at((deleted ?? 0) + 30), deletionGracePeriodSeconds: 30 }
      : { deletionTimestamp: at(confirmed), deletionGracePeriodSeconds: 0 };
  const isDeleted = (deleted ?? confirmed) !== undefined;
  const annotations = { 'batch.kubernetes.io/job-completion-index': index };
  const disruption = { type: 'DisruptionTarget', status: 'True', reason: 'EvictionByEvictionAPI' };
  return podWith({
    name,
    phase: 'Succeeded',
    containers: { main: exited(0), ...(sidecar && { proxy: exited(0, { finishedAt: at(sidecar) }) }) },
    metadata: { finalizers, annotations, generation: isDeleted ? 2 : 1, ...(isDeleted && deletion) },
    status: {
      observedGeneration: seen,
      conditions: disrupted === undefined ? [] : [{ ...disruption, lastTransitionTime: at(disrupted) }],
    },
  });
}

describe('a pod that exited with 0', () => {
  const deletedFor = (how) => ({ deleted: 4, seen: 2, ...how });
  test.for([
    ['was never deleted', { seen: 1 }, undefined],
    ['after its deletion', deletedFor({}), 'PodDeleted'],
    ['after its eviction', deletedFor({ disrupted: 4 }), 'Evicted'],
    ['after its deletion, on a node whose clock is a second behind', deletedFor({ deleted: 6 }), 'PodDeleted'],
    ['after its deletion, whose time the kubelet has overwritten', { confirmed: 9, seen: 2 }, 'PodDeleted'],
    ['before a deletion in the same second', { confirmed: 5, seen: 1 }, undefined],
    ['long before its eviction', { confirmed: 60, disrupted: 60, seen: 1 }, undefined],
    ['and was marked for a disruption that never came', { disrupted: 2, seen: 1 }, undefined],
    ['after its deletion, under a kubelet that reports no generation', { deleted: 4 }, 'PodDeleted'],
    ['before its deletion, under such a kubelet', { confirmed: 60 }, undefined],
    ['after its deletion, beside a sidecar', deletedFor({ deleted: 5, sidecar: 5 }), 'PodDeleted'],
    ['beside a sidecar that used all of the grace period', { confirmed: 37, seen: 2, sidecar: 36 }, 'PodDeleted'],
    ['an hour before its sidecar was deleted', { confirmed: 3600, seen: 2, sidecar: 3600 }, undefined],
    [
      'and was let go before its sidecar was stopped',
      deletedFor({ deleted: 5, sidecar: 5, finalizers: [] }),
      undefined,
    ],
  ] as const)('%s', ([, how, reason]) => {
    expect(interruptionOf(podThat(how), 'main')?.reason).toBe(reason);
  });

  test.for([
    [6, 'Evicted'],
    [3600, undefined],
  ] as const)('at second 5, with a sidecar that the kubelet evicted at second %d', ([sidecar, reason]) => {
    const pod = podThat({ seen: 1, sidecar });
    pod.status.reason = 'Evicted';
    expect(interruptionOf(pod, 'main')?.reason).toBe(reason);
  });

  test('after a deletion whose beginning was seen, under a kubelet that reports no generation', () => {
    const store = new Store(podWatch);
    for (const [index, pod] of [podThat({ deleted: 4 }), podThat({ confirmed: 6 })].entries())
      store.put({ ...pod, metadata: { ...pod.metadata, resourceVersion: String(index + 1) } });
    expect([...store.values()].map((pod: any) => interruptionOf(pod, 'main')?.reason)).toEqual(['PodDeleted']);
  });

  test.for([
    ['Liveness probe failed: 500', 'Stopping container main', true],
    ['Startup probe failed: 500', 'Container main failed startup probe', true],
    ['Liveness probe failed: 500', 'Container main failed liveness probe, will be restarted', false],
    ['Liveness probe failed: 500', 'Stopping container proxy', false],
    ['Readiness probe failed: 500', 'Stopping container main', false],
  ] as const)('after %j and %j', ([failure, kill, wasKilled]) => {
    const events: any = [
      { reason: 'Unhealthy', message: failure },
      { reason: 'Killing', message: kill },
    ];
    expect(probeKill(events, 'main')?.message).toBe(wasKilled ? failure : undefined);
  });

  test('is known by its Event to have been evicted, whatever Warning follows', () => {
    const warnings = new Warnings(
      () => true,
      () => undefined,
    );
    const sink = warnings.sink(() => undefined);
    for (const [index, reason] of ['Unhealthy', 'Evicted', 'ExceededGracePeriod'].entries())
      sink.put({
        metadata: {},
        involvedObject: { uid: 'pod' },
        reason,
        message: 'full',
        lastTimestamp: at(index),
      } as any);
    expect(interruptionOf(withStopEvents([podThat({})], () => warnings.of('pod'))[0]!, 'main')).toMatchObject({
      reason: 'Evicted',
      message: 'the pod was evicted from its node: full',
    });
  });
});

describe('an interrupted pod spoils a success', () => {
  const stopped = (more = {}) => podThat({ name: 'stopped', deleted: 4, seen: 2, ...more });
  const done = (more = {}) => podThat({ name: 'done', seen: 1, ...more });
  const met = { type: 'SuccessCriteriaMet', status: 'True', reason: 'SuccessPolicy', lastTransitionTime: at(3) };

  test.for([
    ['that the Job is about to count', {}, [stopped({ finalizers: [HELD, UNCOUNTED] })], true],
    ['that the Job has counted', { succeeded: 1 }, [stopped()], true],
    ['not if a suspension stopped it', {}, [stopped()], false],
    ['not if a later pod accounts for it', { succeeded: 1 }, [stopped(), done()], false],
    ['of its own index', { completedIndexes: '0,2-4' }, [stopped({ index: '3' }), done({ index: '0' })], true],
    ['not of another index', { completedIndexes: '0,2-4' }, [stopped({ index: '1' })], false],
    ['not if the Job had no more need of it', { succeeded: 2, conditions: [met] }, [stopped(), done()], false],
  ] as const)('%s', ([, status, pods, spoils]) => {
    const job: any = { metadata: {}, spec: {}, status };
    expect(falseSuccess(job, pods)?.pod.metadata.name).toBe(spoils ? 'stopped' : undefined);
  });
});
