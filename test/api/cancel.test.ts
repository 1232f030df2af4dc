import { expect, test } from 'vitest';
import { calls } from '../faults/call.js';
import { refuse } from '../faults/faults.js';
import { ENDLESS } from '../faults/kubelet.js';
import { type Rig, withRig } from '../faults/rig.js';
import { shellRun } from '../harness/index.js';

// A GitOps tool puts `spec.cancel` back as Git has it, at any moment.

async function running(rig: Rig, name: string) {
  const run = await rig.submit(shellRun(name, ENDLESS));
  await run.until((trace) => trace.status.phase === 'Running');
  return run;
}

test.concurrent('a cancel holds though it is reverted before status has it', () =>
  withRig(async (rig) => {
    const { proxy } = await (await rig.replica()).start();
    const run = await running(rig, 'reverted');
    const heal = proxy.always(calls('update', 'projectruns/status'), refuse(500));
    await run.edit({ cancel: true });
    await run.edit({ cancel: null });
    heal();
    await run.ends('Cancelled/Cancelled');
  }),
);

test.concurrent('with no operator, the command reports no success, and its cancel outlasts a sync', () =>
  withRig(async (rig) => {
    const replica = await (await rig.replica()).start();
    const run = await running(rig, 'unattended');
    await replica.kill();

    expect(await rig.namespace.cli(['cancel', 'unattended', '--timeout', '1s'])).toMatchObject({
      exitCode: 3,
      stdout: '',
      stderr: expect.stringContaining('no operator has recorded the cancel of unattended'),
    });
    await run.edit({ cancel: null });
    await replica.start();
    await run.ends('Cancelled/Cancelled');
  }),
);

test.concurrent('the command returns only once status has the cancel', () =>
  withRig(async (rig) => {
    const { proxy } = await (await rig.replica()).start();
    await running(rig, 'recorded');
    for (let tries = 0; tries < 5; tries++) void proxy.inject(calls('update', 'projectruns/status'), refuse(500));
    expect(await rig.namespace.cli(['cancel', 'recorded'])).toMatchObject({
      exitCode: 0,
      stdout: 'recorded: cancelling',
    });
    expect((await rig.namespace.get('ProjectRun', 'recorded')).status.reason).toBe('Cancelled');
  }),
);

test.concurrent("a copy of a cancelled run's annotations cancels nothing", () =>
  withRig(async (rig) => {
    await (await rig.replica()).start();
    const annotations = { 'projectrun.dev/cancel': crypto.randomUUID() };
    const run = await rig.submit(shellRun('copy', 'sleep 0; exit 0', {}, { annotations }));
    await run.ends('Succeeded/Completed');
  }),
);
