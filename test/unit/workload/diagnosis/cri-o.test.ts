import { expect, test } from 'vitest';
import { whyPodFailed, withLogHint } from '../../../../src/workload/diagnosis/failure.js';
import { whyPodWaits } from '../../../../src/workload/diagnosis/waiting.js';
import { exited, noWarnings, podWith, waiting } from '../../../support/pod-builders.js';

const wait = (reason: string, message: string) =>
  whyPodWaits(podWith({ containers: { main: waiting(reason, message) } }), noWarnings);

test.each([
  [
    'crun',
    'container create failed: executable file `pyton` not found in $PATH: No such file or directory\n',
    'executable file `pyton` not found',
  ],
  [
    'runc',
    String.raw`container create failed: time="2030-01-01T00:00:07Z" level=error msg="runc create failed: unable to start container process: exec: \"pyton\": executable file not found in $PATH"`,
    'exec: "pyton": executable file not found',
  ],
  [
    'crun, with no right to execute',
    'container create failed: open executable: Permission denied',
    'open executable: Permission denied',
  ],
])('a bad command ends the run as under containerd: %s', (_, message, cause) => {
  const expected = {
    reason: 'StartError',
    fatal: true,
    message: expect.stringContaining(`container "main" could not start: ${cause}`),
  };
  expect(wait('CreateContainerError', message)).toEqual(expected);
});

test('a node that is busy is no fault of the spec', () => {
  const message =
    'Kubelet may be retrying requests that are timing out in CRI-O due to system load. Currently at stage container volume configuration: context deadline exceeded';
  expect(wait('CreateContainerError', message)).toEqual({
    reason: 'Starting',
    message: 'the node is slow to create container "main"',
  });
});

test.each([
  [
    'unable to pull image or OCI artifact: pull image err: initializing source docker://r.example/a:1: reading manifest 1 in r.example/a: manifest unknown; artifact err: get manifest: manifest unknown',
    /^cannot pull image "img:1": manifest unknown$/,
  ],
  ['short name mode is enforcing, but image name img:1 returns ambiguous list', /full name, with a registry/],
  [
    'choosing image instance: no image found in image index for architecture "arm64", variant "v8", OS "linux"',
    /another CPU architecture/,
  ],
  ['no match for platform in manifest: not found', /another CPU architecture/],
])('a pull that fails says why, the same while it backs off: %s', (message, expected) => {
  const failed = wait('ErrImagePull', message);
  expect(failed).toEqual({ reason: 'ImagePullFailed', message: expect.stringMatching(expected) });
  expect(wait('ImagePullBackOff', `Back-off pulling image "img:1": ErrImagePull: ${message}`)).toEqual(failed);
});

test('a container that was forgotten in a reboot was interrupted', () => {
  const unknown = exited(137, { reason: 'ContainerStatusUnknown' });
  const pod = podWith({ phase: 'Failed', containers: { main: { ...unknown, lastState: unknown.state } } });
  expect(whyPodFailed(pod, 'main')).toMatchObject({
    reason: 'Evicted',
    message: 'the pod was lost when its node restarted',
  });
});

test.each([
  ['exec /usr/bin/python: exec format error', true],
  ['exec container process `/usr/bin/python`: Exec format error', true],
  ['bash: ./tool: cannot execute binary file: Exec format error\n', true],
  ['a plugin gave: exec format error\nValueError: bad batch', false],
])('the log %j points to the architecture: %s', (log, isMeant) => {
  expect(withLogHint('exited', log).includes('another CPU architecture')).toBe(isMeant);
});
