import { EventEmitter, once } from 'node:events';
import { expect, test } from 'vitest';
import { type Call, calls, isWrite } from '../faults/call.js';
import { LEASE, leaderAndStandby } from '../faults/election.js';
import { before, loseReply, refuse, swallow } from '../faults/faults.js';
import { ENDLESS, script } from '../faults/kubelet.js';
import type { Replica } from '../faults/replica.js';
import { type Rig, withRig } from '../faults/rig.js';
import { tell } from '../faults/stories.js';
import { shellRun, until } from '../harness/index.js';

const isLease = ({ resource }: Call) => resource === 'leases';
const work = ({ proxy }: Replica) => proxy.calls.filter((call) => isWrite(call) && !isLease(call));
const lease = async ({ namespace }: Rig) => (await namespace.get('Lease', LEASE)).spec;

/** Seconds from an act until the lease says that another replica took it. */
async function takeover(rig: Rig, standby: Replica, act: () => unknown) {
  const began = Date.now();
  await act();
  await standby.untilItLeads();
  return (Date.parse((await lease(rig)).acquireTime) - began) / 1000;
}

// By itself: the other cases start thirteen operators, which could use up the three seconds.
test('a standby is ready and writes nothing; it takes over within 3 s of a clean stop', () =>
  withRig(async (rig) => {
    const { leader, standby } = await leaderAndStandby(rig);
    await tell(rig, ['succeeds']);
    expect(work(standby)).toEqual([]);
    const run = await rig.submit(shellRun('across', ENDLESS));
    await run.until((trace) => trace.status.phase === 'Running');

    expect(await takeover(rig, standby, () => leader.signal('SIGTERM'))).toBeLessThan(3);
    expect(await leader.process.exited).toMatchObject({ exitCode: 0 });
    expect(await lease(rig)).toMatchObject({ leaseTransitions: 1, leaseDurationSeconds: 15 });
    await run.edit({ cancel: true });
    await run.ends('Cancelled/Cancelled');
  }));

test.concurrent('a standby takes over within 20 s of a crash, and not before the lease has run out', () =>
  withRig(async (rig) => {
    const { leader, standby } = await leaderAndStandby(rig);
    const created = leader.proxy.inject(calls('create', 'jobs'), loseReply(swallow));
    const run = await rig.submit(shellRun('unrecorded', script(0)));
    await created;
    let lastRenewal = '';
    const crash = () => leader.kill().then(async () => (lastRenewal = (await lease(rig)).renewTime));

    expect(await takeover(rig, standby, crash)).toBeLessThan(20);
    expect(Date.parse((await lease(rig)).acquireTime) - Date.parse(lastRenewal)).toBeGreaterThanOrEqual(15_000);
    await run.ends('Succeeded/Completed');
  }),
);

test.concurrent.for([
  ['refused', refuse(500)],
  ['never answered', swallow],
] as const)('a leader whose renewals are %s exits before another starts', ([, fault]) =>
  withRig(async (rig) => {
    const { leader, standby } = await leaderAndStandby(rig);
    leader.proxy.always(isLease, fault);
    expect(await leader.process.exited).toMatchObject({ exitCode: 1 });
    expect(standby.leads).toBe(false);
    expect(leader.log()).toContain('not renewed within 10 s');
    await tell(rig, ['succeeds']);
  }),
);

test.concurrent('a leader keeps the lease through a lost reply, an error and its deletion', () =>
  withRig(async (rig) => {
    const { leader, standby } = await leaderAndStandby(rig);
    const { holderIdentity } = await lease(rig);
    for (const fault of [loseReply(), refuse(500)]) await leader.proxy.inject(calls('update', 'leases'), fault);
    await rig.namespace.delete('Lease', LEASE);

    expect(await until('a new Lease', () => lease(rig))).toMatchObject({ holderIdentity });
    await tell(rig, ['succeeds']);
    expect([leader.leads, standby.leads]).toEqual([true, false]);
  }),
);

test.concurrent('a leader that was frozen writes nothing when it wakes', () =>
  withRig(async (rig) => {
    const { leader, standby } = await leaderAndStandby(rig);
    leader.signal('SIGSTOP');
    // It will wake to the news of a run that needs a Job, when that Job has long come and gone.
    await tell(rig, ['job-deleted']);
    expect(standby.leads).toBe(true);

    leader.signal('SIGCONT');
    expect(await leader.process.exited).toMatchObject({ exitCode: 1 });
    expect(work(leader)).toEqual([]);
  }),
);

test.concurrent('a Job that a deposed leader makes late is deleted on sight', () =>
  withRig(async (rig) => {
    const { leader } = await leaderAndStandby(rig);
    const network = new EventEmitter();
    const hold = () => leader.kill().then(() => once(network, 'deliver'));
    const landed = leader.proxy.inject(calls('create', 'jobs'), before(hold));
    const run = await rig.submit(shellRun('overtaken', ENDLESS));
    await run.until((trace) => trace.status.phase === 'Running');
    await run.edit({ cancel: true });
    await run.ends('Cancelled/Cancelled');
    await run.until((trace) => trace.all('Job')[0]!.gone);
    await rig.verify();

    network.emit('deliver');
    await landed;
    await run.until((trace) => trace.all('Job')[1]?.gone && trace.children.every((child) => child.gone));
    await run.ends('Cancelled/Cancelled');
    // This is the one way to a second Job, and the record's check sees it.
    await expect(rig.verify()).rejects.toThrow('no Job is made twice');
    rig.record.traces.clear();
  }),
);

test.concurrent.for([0, 1])(
  'a replica with no right to the Lease says so and exits, after %i failed requests',
  (failures) =>
    withRig(async (rig) => {
      const replica = await rig.replica({ args: ['--leader-elect', '--leader-elect-namespace', rig.namespace.name] });
      if (failures > 0) void replica.proxy.inject(calls('get', 'leases'), refuse(500));
      await replica.start({ ready: false });
      let exitCode;
      void replica.process.exited.then((exit) => (exitCode = exit.exitCode));
      await until('the replica to exit', () => exitCode !== undefined);
      expect(exitCode).toBeGreaterThan(0);
      expect(replica.log()).toMatch(/leases.*forbidden|may not .*leases/);
    }),
);
