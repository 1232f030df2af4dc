import { describe, expect, test } from 'vitest';
import { keepDetail } from '../../../../src/workload/diagnosis/messages.js';
import { whyPodWaits, whyWaiting } from '../../../../src/workload/diagnosis/waiting.js';
import { at, exited, noWarnings, podWith, running, waiting, warningFor } from '../../../support/pod-builders.js';

const whyMainWaits = (reason, message?) =>
  whyPodWaits(podWith({ containers: { main: waiting(reason, message) } }), noWarnings)!;

describe('images', () => {
  const notFound =
    'rpc error: code = NotFound desc = failed to pull and unpack image "r/img:1": failed to resolve reference "r/img:1": r/img:1: not found';

  test('a pull reads the same while it is tried and while it backs off', () => {
    const expected = { reason: 'ImagePullFailed', message: 'cannot pull image "img:1": not found' };
    expect(whyMainWaits('ErrImagePull', notFound)).toEqual(expected);
    expect(whyMainWaits('ImagePullBackOff', `Back-off pulling image "img:1": ErrImagePull: ${notFound}`)).toEqual(
      expected,
    );
  });

  test('the cause outlasts an older kubelet that backs off without it', () => {
    const told = whyMainWaits('ErrImagePull', notFound);
    expect(keepDetail(whyMainWaits('ImagePullBackOff', 'Back-off pulling image "img:1"'), told)).toEqual(told);
    expect(keepDetail(whyMainWaits('ErrImagePull', 'denied'), told).message).toBe('cannot pull image "img:1": denied');
  });

  test('the port that each try comes from is left out', () => {
    const lookup = (port) => whyMainWaits('ErrImagePull', `lookup r: read udp 10.0.0.1:${port}->10.0.0.10:53: timeout`);
    expect(lookup(40001)).toEqual(lookup(50002));
  });

  test('a digest is kept', () => {
    const digest = `sha256:${'a'.repeat(64)}`;
    expect(whyMainWaits('ErrImagePull', `blob ${digest} is unknown`).message).toContain(digest);
  });

  test('only a name that cannot be valid is fatal', () => {
    expect(whyMainWaits('InvalidImageName', 'invalid reference format')).toMatchObject({
      reason: 'InvalidSpec',
      fatal: true,
    });
    expect(whyMainWaits('ErrImageNeverPull', 'not present').fatal).toBeUndefined();
  });
});

describe('scheduling', () => {
  const unscheduled = (message) =>
    podWith({
      containers: { main: { spec: { resources: { requests: { 'nvidia.com/gpu': '8' } } } } },
      spec: { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] },
      status: { conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message }] },
    });
  const preemption = 'preemption: 0/9 nodes are available: 9 Preemption is not helpful for scheduling.';
  const gpu =
    'no node can take the pod: Insufficient nvidia.com/gpu ("main" asks for 8); node(s) had untolerated taint {a.b/c: d}';

  test.each([
    [
      `0/9 nodes are available: 2 Insufficient nvidia.com/gpu, 7 node(s) had untolerated taint {a.b/c: d}. ${preemption}`,
      'Unschedulable',
      gpu,
    ],
    [
      '0/12 nodes are available: 10 node(s) had untolerated taint {a.b/c: d}, 2 Insufficient nvidia.com/gpu.',
      'Unschedulable',
      gpu,
    ],
    [
      'no nodes available to schedule pods',
      'Unschedulable',
      'no node can take the pod: no nodes available to schedule pods',
    ],
    [
      `0/9 nodes are available: persistentvolumeclaim "my.data" not found. ${preemption}`,
      'VolumeError',
      'a volume is not available: persistentvolumeclaim "my.data" not found',
    ],
    [
      `0/9 nodes are available: pod has unbound immediate PersistentVolumeClaims. ${preemption}`,
      'VolumeError',
      'claim "data" is not bound to a volume; check its storage class and size',
    ],
    [
      '0/9 nodes are available: 9 node(s) had volume node affinity conflict.',
      'VolumeError',
      'a volume is not available: node(s) had volume node affinity conflict',
    ],
  ])('%s', (said, reason, message) => {
    expect(whyPodWaits(unscheduled(said), noWarnings)).toEqual({ reason, message });
  });
});

describe('Events of a pod', () => {
  const mount = warningFor('pod-uid', 'FailedMount', 'MountVolume.SetUp failed for volume "v" : secret "s" not found');
  const creating = { containers: { main: waiting('ContainerCreating') } };

  test('a mount that fails is told until the pod has its sandbox', () => {
    expect(whyPodWaits(podWith(creating), mount)?.message).toBe('volume "v" cannot be mounted: secret "s" not found');
    const status = { conditions: [{ type: 'PodReadyToStartContainers', status: 'True' }] };
    expect(whyPodWaits(podWith({ ...creating, status }), mount)).toBeUndefined();
    expect(whyPodWaits(podWith({ containers: { main: running } }), mount)).toBeUndefined();
  });

  test("a scheduled pod is not held to the scheduler's last complaint", () => {
    expect(whyPodWaits(podWith(creating), warningFor('pod-uid', 'FailedScheduling', 'no'))).toBeUndefined();
  });

  test('a sandbox that fails is told without its ID', () => {
    const said = `(combined from similar events): failed to setup network for sandbox "${'c'.repeat(64)}": no IP left`;
    expect(whyPodWaits(podWith(creating), warningFor('pod-uid', 'FailedCreatePodSandBox', said))).toEqual({
      reason: 'Starting',
      message: 'the node cannot set up the pod: failed to setup network for sandbox: no IP left',
    });
  });
});

describe('init containers', () => {
  const why = (init) => whyPodWaits(podWith({ init, containers: { main: waiting('PodInitializing') } }), noWarnings);

  test('the one that runs is named', () => {
    expect(why({ first: exited(0), fetch: running })?.message).toBe('waiting for init container "fetch"');
  });

  test('a sidecar that keeps crashing is named, and one that is up is not', () => {
    const spec = { restartPolicy: 'Always' };
    const crashing = { ...waiting('CrashLoopBackOff'), lastState: exited(2).state, spec };
    expect(why({ proxy: crashing })?.message).toBe('sidecar "proxy" exited with code 2');
    expect(why({ proxy: { ...running, spec } })).toBeUndefined();
  });
});

describe('an owner', () => {
  const quota = 'exceeded quota: q, requested: pods=1, used: pods=1, limited: pods=1';
  const refused = (text) => warningFor('job', 'FailedCreate', `Error creating: ${text}`, 10);
  const overQuota = refused(`pods "a-x" is forbidden: ${quota}`);

  test('a refusal stands until a pod is created after it', () => {
    const pod = (seconds) => podWith({ metadata: { creationTimestamp: at(seconds) } });
    expect(whyWaiting('job', [], overQuota)?.reason).toBe('QuotaExceeded');
    expect(whyWaiting('job', [pod(9)], overQuota)?.reason).toBe('QuotaExceeded');
    expect(whyWaiting('job', [pod(11)], overQuota)).toBeUndefined();
  });

  test('an invalid pod is fatal only when its image is the cause', () => {
    const invalid = (cause) => whyWaiting('job', [], refused(`Pod "a-x" is invalid: spec.containers[0].${cause}`));
    expect(invalid('image: Invalid value: "a ": must not have trailing whitespace')?.fatal).toBe(true);
    expect(invalid('resources.requests: Invalid value: "2": must be less than or equal to cpu limit of 1')).toEqual({
      reason: 'ConfigError',
      message: expect.stringContaining('cpu limit of 1'),
    });
  });

  test('the most telling pod speaks, in whatever order they come', () => {
    const pods = [
      podWith({ name: 'a', init: { fetch: running } }),
      podWith({ name: 'b', containers: { main: waiting('ErrImagePull', 'on b') } }),
      podWith({ name: 'c', containers: { main: waiting('ErrImagePull', 'on c') } }),
      podWith({ name: 'd', containers: { main: waiting('InvalidImageName') }, metadata: { deletionTimestamp: at(1) } }),
    ];
    expect(whyWaiting('job', pods, noWarnings)?.message).toContain('on b');
    expect(whyWaiting('job', pods.toReversed(), noWarnings)?.message).toContain('on b');
  });
});
