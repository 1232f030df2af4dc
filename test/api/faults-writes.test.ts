import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { type Call, calls, firstOfEach, isWrite, kindOfWrite } from '../faults/call.js';
import { after, before, loseReply, refuse, reset, swallow } from '../faults/faults.js';
import { ENDLESS, script } from '../faults/kubelet.js';
import { ALL_RESTARTS_MS, withRig } from '../faults/rig.js';
import { storyNames, tell } from '../faults/stories.js';
import { shellRun } from '../harness/index.js';

const WRITES = [
  ...['main', 'prepare', 'build'].map((role) => `create jobs ${role}`),
  ...['Pending', 'Running', 'Suspended', 'Stopping', 'Succeeded', 'Failed', 'Cancelled'].map(
    (phase) => `update projectruns/status ${phase}`,
  ),
  ...['Pending', 'Running', 'Stopping', 'Succeeded', 'Failed', 'Cancelled'].map(
    (phase) => `update runsweeps/status ${phase}`,
  ),
  'update runschedules/status',
  'update runschedules/status starting',
  'create projectruns',
  'patch projectruns finalizers',
  'patch jobs finalizers',
  'patch jobs suspend',
  'delete jobs',
  'create pods worker',
  'delete pods',
  'create events',
];

test.concurrent.for(['before', 'after'])('SIGKILL %s every kind of write breaks no promise', (moment) =>
  withRig(async (rig) => {
    const replica = await rig.replica();
    // A write that is already on its way from the process just killed would use up its kind for nothing.
    let killed = 0;
    const { seen, matches } = firstOfEach((call) => replica.starts > killed && isWrite(call) && kindOfWrite(call));
    const kill = () => replica.kill();
    replica.proxy.always(
      (call) => matches(call) && Boolean((killed = replica.starts)),
      moment === 'before' ? kill : loseReply(kill),
    );
    // Nor may such a write get through, or its kind might not come again. The next process repeats it.
    replica.proxy.always((call) => isWrite(call) && !seen.has(kindOfWrite(call)), swallow);
    void replica.supervise();

    await tell(rig, storyNames);
    // Again, for any kind that a restart made needless, such as a phase that was passed over.
    if (WRITES.some((kind) => !seen.has(kind))) await tell(rig, storyNames, '-again');
    expect(WRITES.filter((kind) => !seen.has(kind))).toEqual([]);
    expect(replica.starts).toBeGreaterThanOrEqual(WRITES.length);
  }, ALL_RESTARTS_MS),
);

test.concurrent.for(['before', 'after'])(
  'SIGKILL %s each write between two attempts skips none and doubles none',
  (moment) =>
    withRig(async (rig) => {
      const replica = await rig.replica();
      const stepOf = (call: Call) => {
        const { metadata, status } =
          call.verb === 'create' || call.verb === 'update' ? JSON.parse(call.body) : ({} as any);
        const { restarts, restartTime } = status?.recovery ?? {};
        return [kindOfWrite(call), call.name ?? metadata.name, restarts, restartTime && 'due'].join(' ');
      };
      const { seen, matches } = firstOfEach((call) => isWrite(call) && call.resource !== 'events' && stepOf(call));
      const kill = () => replica.kill();
      replica.proxy.always(matches, moment === 'before' ? kill : loseReply(kill));
      void replica.supervise();

      await tell(rig, ['interrupted-and-saves', 'needs-memory']);
      const steps = [...seen];
      expect(steps.filter((step) => step.startsWith('create jobs'))).toHaveLength(5);
      expect(steps.filter((step) => step.endsWith('due')).length).toBeGreaterThanOrEqual(3);
    }, ALL_RESTARTS_MS),
);

const eachWrite = (call: Call) =>
  isWrite(call) && [kindOfWrite(call), call.name ?? JSON.parse(call.body).metadata.name].join();

test.concurrent.for([
  ['succeeds, and its reply is lost', loseReply()],
  ['succeeds, and is answered with 500', loseReply(refuse(500))],
  ['is answered with 409', refuse(409)],
  ['is answered with 429', refuse(429)],
  ['is answered with 500', refuse(500)],
  ['is answered a second late', after(() => sleep(1000))],
] as const)('runs end as they should when the first try of every write %s', ([, fault]) =>
  withRig(async (rig) => {
    const replica = await rig.replica();
    const { seen, matches } = firstOfEach(eachWrite);
    replica.proxy.always(matches, fault);
    await replica.start();

    await tell(rig, storyNames);
    const kinds = [...seen].map((key) => key.split(',')[0]);
    expect(WRITES.filter((kind) => !kinds.includes(kind))).toEqual([]);
  }),
);

test.concurrent('a write that is never answered is given up, and holds up no other run', () =>
  withRig(async (rig) => {
    const replica = await (await rig.replica()).start();
    const sent = replica.proxy.inject(calls('create', 'jobs'), loseReply(swallow));
    const stuck = await rig.submit(shellRun('stuck', script(0)));
    await sent;
    const other = await rig.submit(shellRun('other', script(0)));
    await other.until((trace) => trace.status.jobName);
    expect(stuck.trace.status.jobName).toBeUndefined();

    await stuck.ends('Succeeded/Completed');
    expect(await replica.probe('/healthz')).toBe(200);
  }),
);

test.concurrent('a 429 is not repeated before its Retry-After', () =>
  withRig(async (rig) => {
    const replica = await (await rig.replica()).start();
    const arrivals: number[] = [];
    const note = () => arrivals.push(performance.now());
    void replica.proxy.inject(calls('create', 'jobs'), (exchange) => note() && refuse(429)(exchange), 4);
    void replica.proxy.inject(calls('create', 'jobs'), before(note));

    await (await rig.submit(shellRun('throttled', script(0)))).ends('Succeeded/Completed');
    const pauses = arrivals.slice(1).map((time, index) => time - arrivals[index]!);
    expect(pauses).toHaveLength(4);
    expect(Math.min(...pauses)).toBeGreaterThan(990);
  }),
);

test.concurrent('a cancelled run stays Stopping while its DELETE fails, and then stops', () =>
  withRig(async (rig) => {
    const replica = await (await rig.replica()).start();
    const run = await rig.submit(shellRun('stubborn', ENDLESS));
    await run.until((trace) => trace.status.phase === 'Running');
    const failed = replica.proxy.inject(calls('delete', 'jobs'), refuse(500), 2);
    const heal = replica.proxy.always(calls('delete', 'jobs'), reset);
    await run.edit({ cancel: true });
    await failed;
    await run.until(({ status }) => status.phase === 'Stopping' && status.message.includes('cannot delete the Job'));
    expect(run.trace.running()).toHaveLength(1);

    // As Flux does when it reverts a patch.
    await run.edit({ cancel: false });
    heal();
    await run.ends('Cancelled/Cancelled');
  }),
);
