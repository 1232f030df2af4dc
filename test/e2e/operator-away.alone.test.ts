import { beforeAll, expect, test } from 'vitest';
import { condition, kubectl, OPERATOR, runLabel, shellRun, SYSTEM_NAMESPACE, until } from '../harness/index.js';
import { operatorPods, readyOperatorPods } from '../harness/operator-pod.js';
import { operatorIsInPod, useNamespace } from '../harness/use-namespace.js';
import { withPod } from '../support/claims.js';
import { untilSecondsAfter } from '../support/clock.js';
import { evict, failsAs, INTERRUPTIONS, interruptions } from '../support/interruptions.js';

const ns = useNamespace();

/** It saves and exits with 0 on SIGTERM, and finishes by itself once it is let go. */
const SCRIPT = 'trap "exit 0" TERM; echo training; until [ -e /tmp/done ]; do sleep 0.2 & wait; done';
const TIMEOUT_SECONDS = 8;
const runs = {
  evicted: {},
  poddeleted: {},
  rank: { torch: { nodes: 2 } },
  'job-deleted': {},
  'run-deleted': {},
  'done-then-evicted': {},
  'done-then-poddeleted': {},
  preempted: {},
  'in-time': {},
};
const pods: Record<string, any[]> = {};

const scale = (replicas: number) =>
  kubectl(['-n', SYSTEM_NAMESPACE, 'scale', `deployment/${OPERATOR}`, `--replicas=${replicas}`]);

async function stopOperator() {
  if (!operatorIsInPod()) return ns.operator.stop('SIGKILL');
  await scale(0);
  await until('the operator to go', async () => (await operatorPods()).length === 0);
}

async function startOperator() {
  if (!operatorIsInPod()) return ns.startOperator();
  await scale(2);
  await readyOperatorPods();
}

const jobOf = (name: string, type: string) =>
  ns.waitForList('Job', runLabel(name), ([job]) => condition(job, type)?.status === 'True');

/** The kubelet has confirmed the deletion, which overwrites its time. */
const stopped = (pod: any) =>
  ns.waitForList('Pod', { 'projectrun.dev/run': pod.metadata.labels['projectrun.dev/run'] }, (all) =>
    all.every(({ metadata }) => metadata.uid !== pod.metadata.uid || metadata.deletionGracePeriodSeconds === 0),
  );

async function finish(name: string, pod = pods[name]![0]) {
  await ns.kubectl(['exec', pod.metadata.name, '--', 'touch', '/tmp/done'], { reject: false });
  await jobOf(name, 'Complete');
}

async function preemptAndReadmit() {
  const job = (await ns.jobs('preempted'))[0].metadata.name;
  await ns.patch('Job', job, { spec: { suspend: true } });
  await stopped(pods.preempted![0]);
  await ns.patch('Job', job, { spec: { suspend: false } });
  const all = await ns.waitForPods('preempted', (found) => found.some(({ status }) => status.phase === 'Running'));
  await finish(
    'preempted',
    all.find(({ status }: any) => status.phase === 'Running'),
  );
}

async function finishInTime() {
  const [pod] = pods['in-time']!;
  await ns.kubectl(['exec', pod.metadata.name, '--', 'touch', '/tmp/done'], { reject: false });
  const ended = await ns.waitFor('Pod', pod.metadata.name, ({ status }) => status.phase === 'Succeeded');
  await ns.delete('Pod', pod.metadata.name);
  const { startedAt, finishedAt } = ended.status.containerStatuses[0].state.terminated;
  return (Date.parse(finishedAt) - Date.parse(startedAt)) / 1000;
}

let secondsRun: number;

beforeAll(async () => {
  const patient = withPod({ terminationGracePeriodSeconds: 30 });
  await Promise.all(
    Object.entries(runs).map(async ([name, spec]) => {
      const count = 'torch' in spec ? 2 : 1;
      await ns.create(shellRun(name, SCRIPT, { ...patient, ...spec }));
      await ns.waitForPods(name, (all) => all.filter(({ status }) => status.phase === 'Running').length === count);
      await until('the traps', async () => (await ns.logs(name)).match(/training/g)?.length === count);
      await ns.waitForRun(name, 'Running');
      pods[name] = (await ns.pods(name)).sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
    }),
  );
  await stopOperator();

  await Promise.all([
    ...INTERRUPTIONS.flatMap((reason) => {
      const [name, done] = [reason.toLowerCase(), `done-then-${reason.toLowerCase()}`];
      const [pod] = pods[name]!;
      return [
        interruptions[reason](ns, pod).then(() => Promise.all([stopped(pod), jobOf(name, 'Complete')])),
        finish(done).then(() => interruptions[reason](ns, pods[done]![0])),
      ];
    }),
    evict(ns, pods.rank![1])
      .then(() => stopped(pods.rank![1]))
      .then(() => finish('rank')),
    ns
      .kubectl(['delete', 'job', '-l', 'projectrun.dev/run=job-deleted', '--cascade=foreground', '--wait=false'])
      .then(() => stopped(pods['job-deleted']![0])),
    ns.delete('ProjectRun', 'run-deleted').then(() => stopped(pods['run-deleted']![0])),
    preemptAndReadmit(),
    finishInTime().then(async (seconds) => {
      secondsRun = seconds;
      await ns.patch('ProjectRun', 'in-time', { spec: { timeout: `${seconds + TIMEOUT_SECONDS}s` } });
      await untilSecondsAfter(TIMEOUT_SECONDS + 1);
    }),
  ]);
  await startOperator();
});

test.for(INTERRUPTIONS)('an interruption that no operator saw still fails the run as %s', async (reason) => {
  await failsAs(ns, reason.toLowerCase(), reason);
});

test('so does that of one rank, though the other went on to its end', async () => {
  expect((await failsAs(ns, 'rank', 'Evicted')).torch).toEqual({ failedRank: 1 });
});

test('a Job that was deleted is no success either', async () => {
  await failsAs(ns, 'job-deleted', 'JobDeleted');
});

test.for(['done-then-evicted', 'done-then-poddeleted'])('%s stays a success, and its pod goes', async (name) => {
  expect((await ns.waitForRun(name, 'Succeeded')).status.exitCode).toBe(0);
  await ns.waitForPods(name, (all) => all.length === 0);
});

test('a suspension is no interruption', async () => {
  await ns.waitForRun('preempted', 'Succeeded');
  await ns.waitForGone('Pod', pods.preempted![0].metadata.name);
});

test('the pod of a run that was deleted meanwhile goes', async () => {
  await ns.waitForGone('Pod', pods['run-deleted']![0].metadata.name);
});

test('a run that finished in time is judged by when it did, though its pod was deleted', async () => {
  expect((await ns.waitForRun('in-time', 'Succeeded')).status.runningSeconds).toBe(secondsRun);
});
