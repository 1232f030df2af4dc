import assert from 'node:assert/strict';
import PQueue from 'p-queue';
import { type Rig, withRig } from '../../test/faults/rig.js';
import { stories } from '../../test/faults/stories.js';
import { rotatingToken } from '../../test/faults/token.js';
import { auditEvents, startApiServer } from '../../test/harness/cluster/api-server.js';
import { until } from '../../test/harness/until.js';
import { blows, mishaps } from './mischief.js';
import { type ChaosOptions, planChaos } from './plan.js';

const RUNS_AT_ONCE = 100;
const PATIENCE_MS = 240_000;

/** The audit log, which owes nothing to watches, must tell of no Job that the record lacks. */
async function checkAgainstAudit({ namespace, record }: Rig) {
  const created = await auditEvents(
    ({ verb, requestURI, objectRef, responseStatus }) =>
      verb === 'create' &&
      !requestURI.includes('dryRun=') &&
      objectRef?.resource === 'jobs' &&
      objectRef.namespace === namespace.name &&
      responseStatus.code === 201,
  );
  const recorded = [...record.traces.values()].flatMap((trace) =>
    trace.all('Job').map((job) => job.last.metadata.name),
  );
  assert(created.length > 0, 'The audit log has no Job');
  for (const { objectRef } of created) {
    assert(recorded.includes(objectRef.name), `The audit log has a further creation of Job ${objectRef.name}`);
    recorded.splice(recorded.indexOf(objectRef.name), 1);
  }
}

/** Two replicas serve many users while everything goes wrong. Throws if a promise is broken; else counts what happened. */
export async function chaos(options: ChaosOptions, progress: (line: string) => void = () => undefined) {
  const plan = planChaos(options);
  const tally: Record<string, number> = {};
  const count = (what: string) => (tally[what] = (tally[what] ?? 0) + 1);
  const [apiServer, token] = await Promise.all([startApiServer(), rotatingToken()]);

  await withRig(async (rig) => {
    let requests = 0;
    const mishap = () => plan.mishaps[requests % plan.mishaps.length];
    for (let replicas = 0; replicas < 2; replicas++) {
      const replica = await rig.candidate({ upstream: apiServer.url, kubeconfig: token.kubeconfig });
      replica.proxy.always(
        () => ++requests > 0 && mishap() !== undefined,
        (exchange) => count(mishap()!) && mishaps[mishap()!](exchange),
      );
      void replica.supervise();
    }

    // Each blow lets in its share of the runs, so that every one falls on work under way.
    const users = new PQueue({ concurrency: RUNS_AT_ONCE });
    const failures: unknown[] = [];
    const waiting = [...plan.stories.entries()];
    for (const [index, blow] of plan.blows.entries()) {
      const leader = await until('a leader', () => rig.replicas.find((replica) => replica.leads), { interval: 50 });
      for (const [number, { name, dice }] of waiting.splice(
        0,
        Math.ceil(waiting.length / (plan.blows.length - index)),
      )) {
        users
          .add(() => stories[name](rig, `${name}-${number}`, dice))
          .then(
            () => count('runs'),
            (error: unknown) => failures.push(error),
          );
      }
      progress(`${tally.runs ?? 0} of ${options.runs} runs done; ${blow}`);
      await blows[blow]({ rig, leader, apiServer, token });
      count(blow);
      await users.onSizeLessThan(1);
      if (failures.length > 0) throw failures[0];
    }
    await users.onIdle();
    if (failures.length > 0) throw failures[0];
    await checkAgainstAudit(rig);
  }, PATIENCE_MS).finally(() => apiServer.stop());
  return tally;
}
