import { millisecondsOf } from '../../api/values.js';
import type { Runtime } from '../../controller/kind.js';
import type { Feature, Plan, RunState } from '../../kinds/run/feature.js';
import { isLive, type Pod } from '../../kube/objects.js';
import { allow, pods } from '../../kube/resources.js';
import { endedAt, hasMainStarted, isActive, millis, newestFirst } from '../../workload/diagnosis/containers.js';
import { exitAndLogOf } from '../../workload/diagnosis/failure.js';
import { withDetail } from '../../workload/diagnosis/messages.js';
import { mergeEnv } from '../../workload/env.js';
import { mainNameOf, mainStatusOf } from '../../workload/pod.js';
import { workerPodsOf } from '../ray/group.js';
import { Listener, type Heard } from './listener.js';

/** After a log could not be read. */
const RETRY_MS = 15_000;

/** `silenceTimeout`: ends an attempt that has stopped printing. A log is read once at its start, and then only when the time would be up. */
export function silenceFeature(runtime: Runtime): Feature<Plan> {
  const listener = new Listener(runtime);
  return {
    name: 'silenceTimeout',
    permissions: [allow(pods, ['get'], 'Learn when a run with a silenceTimeout last printed.', 'log')],
    appliesTo: ({ spec }) => spec.silenceTimeout !== undefined,
    observe(state, client) {
      const silence = judgeSilence(state, listener.heardFrom(state));
      if (state.stage === 'active') listener.read(state.run, silence.unread, client);
      else listener.forget(state.run);
      return Promise.resolve(silence.plan);
    },
    plan: (_state, plan) => plan,
    mutateJob({ main }) {
      // Python would hold its output back until it had several kilobytes.
      main.env = mergeEnv([{ name: 'PYTHONUNBUFFERED', value: '1' }], main.env);
    },
    forget: (run) => listener.forget(run),
  };
}

/** What to do about the output heard so far, and whose logs must be read to know more. */
export function judgeSilence(state: RunState, { at, logs }: Heard): { plan: Plan; unread: Pod[] } {
  const { spec, stage, attempt, now } = state;
  const { silenceTimeout = '' } = spec;
  // Ranks are silent while they wait for one that has yet to start, and a pod that is being stopped has its grace period.
  const isSteady = attempt.pods.every((pod) => !isLive(pod) || (isActive(pod) && hasMainStarted(pod)));
  const lacksPods = spec.torch !== undefined && attempt.pods.length < (attempt.job?.spec.parallelism ?? 0);
  if (stage !== 'active' || !isSteady || lacksPods || !attempt.pods.some(isRunning)) return { plan: {}, unread: [] };

  const running = [...newestFirst(attempt.pods), ...workerPodsOf(state)].filter(isRunning);
  const changedAt = attempt.pods.map((pod) => millis(mainStatusOf(pod)?.state?.running?.startedAt) || endedAt(pod));
  const deadline = Math.max(at, ...changedAt) + millisecondsOf(silenceTimeout);
  const isUp = deadline <= now;
  const unknown = running.filter((pod) => (logs.get(pod.metadata.uid)?.readAt ?? -Infinity) < (isUp ? deadline : 0));
  if (isUp && unknown.length === 0) {
    const [pod] = running;
    const message = `no pod has printed anything for its silenceTimeout of ${silenceTimeout}`;
    return {
      plan: { abort: { reason: 'NoOutput', message, ...(pod && exitAndLogOf(pod, mainNameOf(pod))) } },
      unread: [],
    };
  }

  const retryAt = (pod: Pod): number => (logs.get(pod.metadata.uid)?.failure?.at ?? -Infinity) + RETRY_MS;
  const warnings = (isUp ? unknown : []).flatMap(({ metadata: { uid, name } }) => {
    const failure = logs.get(uid)?.failure;
    return failure ? withDetail(`not enforced while the log of pod "${name}" cannot be read`, failure.message) : [];
  });
  const wakeAt = Math.min(...[deadline, ...unknown.map(retryAt)].filter((time) => time > now));
  return { plan: { warnings: warnings.slice(0, 1), wakeAt }, unread: unknown.filter((pod) => retryAt(pod) <= now) };
}

function isRunning(pod: Pod): boolean {
  return isActive(pod) && mainStatusOf(pod)?.state?.running !== undefined;
}
