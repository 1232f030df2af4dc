// Pods, Jobs and Events as the caches hold them, for tests of pure functions.

/** A time, so many seconds into the test's world. */
export const at = (seconds) => new Date(Date.UTC(2025, 0, 1, 0, 0, seconds)).toISOString().replace('.000', '');

export const running = { state: { running: {} }, started: true };
export const waiting = (reason, message?) => ({ state: { waiting: { reason, message } } });
export const exited = (exitCode, more = {}) => ({
  state: { terminated: { exitCode, reason: exitCode === 0 ? 'Completed' : 'Error', finishedAt: at(5), ...more } },
});

/** `containers` and `init` map a name to the container's status, and to more of its spec under `spec`. */
export function podWith({ name = 'pod', phase = 'Pending', containers = {}, init = {}, metadata, spec, status }: any) {
  const specs = (byName) => Object.entries<any>(byName).map(([name, { spec }]) => ({ name, image: 'img:1', ...spec }));
  const statuses = (byName) => Object.entries<any>(byName).map(([name, { spec, ...status }]) => ({ name, ...status }));
  return {
    metadata: { name, uid: `${name}-uid`, creationTimestamp: at(0), ...metadata },
    spec: { restartPolicy: 'Never', containers: specs(containers), initContainers: specs(init), ...spec },
    status: { phase, containerStatuses: statuses(containers), initContainerStatuses: statuses(init), ...status },
  } as any;
}

export const failedJob = (reason = 'BackoffLimitExceeded', message = 'Job has reached the specified backoff limit') =>
  ({ metadata: {}, spec: {}, status: { conditions: [{ type: 'Failed', status: 'True', reason, message }] } }) as any;

export const noWarnings = () => undefined;

export const warningFor =
  (uid, reason, message, seconds = 0) =>
  (asked) =>
    asked === uid ? ({ reason, message, lastTimestamp: at(seconds) } as any) : undefined;
