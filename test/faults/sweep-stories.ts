import assert from 'node:assert/strict';
import { ENDINGS } from '../harness/invariants.js';
import { parametersOf, shellSweep } from '../support/sweeps.js';
import { ENDLESS, script } from './kubelet.js';
import { type Life, type Trace, versionOf } from './record.js';
import type { Rig } from './rig.js';

const hasEnded = (object: any) => ENDINGS.includes(object?.status?.phase);
const hasRun = (trace: Trace) => trace.status.phase === 'Running';

/** What a sweep promises, by the record of its runs and not by its own count. */
function checkSweep(sweep: any, traces: Trace[]) {
  const { spec, status } = sweep;
  const lives = traces.map(({ run }) => run);
  const isEach = (of: (life: Life) => unknown) =>
    new Set(lives.map((life) => JSON.stringify(of(life)))).size === lives.length;
  const activeAt = (version: number) => lives.filter((life) => life.at(version) && !hasEnded(life.at(version))).length;
  const ended = (phase: string) => lives.filter(({ last }) => last.status.phase === phase).length;
  const ran = traces.filter((trace) => trace.all('Job', 'main').length > 0).map(({ run }) => run);
  const rules = {
    'no run is made twice': isEach(({ last }) => last.metadata.name),
    'no values are tried twice': isEach(({ last }) => parametersOf(last)),
    'there are never more than maxRuns': lives.length <= spec.maxRuns,
    'there are never more than parallelism at once': lives.every(
      ({ versions }) => activeAt(versionOf(versions[0])) <= spec.parallelism,
    ),
    'it ends only after its runs': activeAt(versionOf(sweep)) === 0,
    'every result is kept': status.runs.succeeded === ended('Succeeded') && status.runs.failed === ended('Failed'),
    'all its runs have one commit': new Set(ran.map(({ last }) => last.status.source?.commit)).size <= 1,
  };
  const broken = Object.entries(rules).flatMap(([rule, kept]) => (kept ? [] : rule));
  assert(broken.length === 0, `${sweep.metadata.name} broke "${broken.join('", "')}":\n${traces.join('\n')}`);
}

async function submit(rig: Rig, name: string, text: string, spec: object) {
  const random = { method: 'random', maxRuns: 4, parallelism: 2, parameters: { x: { min: 1, max: 9, type: 'int' } } };
  const { uid } = (await rig.namespace.create(shellSweep(name, text, { ...random, ...spec }))).metadata;
  const traces = () =>
    [...rig.record.traces.values()].filter(({ run }) => run.last?.metadata.ownerReferences?.[0].uid === uid);
  return {
    traces,
    /** Waits for its run of this number to meet a check. */
    async run(number: number, check: (trace: Trace) => unknown) {
      const { metadata } = await rig.namespace.waitFor('ProjectRun', `${name}-${number}`, undefined, {
        timeout: rig.timeout,
      });
      await rig.record.until(metadata.uid, check, rig.timeout);
      return metadata.name as string;
    },
    async ends(ending: string, runs: object) {
      const sweep = await rig.namespace.waitFor('RunSweep', name, hasEnded, { timeout: rig.timeout });
      const { phase, reason, runs: counts } = sweep.status;
      assert.deepEqual([`${phase}/${reason}`, counts], [ending, { ...counts, ...runs }], JSON.stringify(sweep.status));
      // The record has watches of its own, which may be behind this one.
      const recorded = await rig.namespace.list('ProjectRun', { 'projectrun.dev/sweep': name });
      for (const { metadata } of recorded) await rig.record.until(metadata.uid, ({ run }) => hasEnded(run.last));
      checkSweep(sweep, traces());
    },
  };
}

/** What one user does with one sweep. */
export const sweepStories = {
  async 'sweep-loses-runs'(rig, name) {
    const run = { source: { git: { url: 'https://git.example/model.git' } } };
    const sweep = await submit(rig, name, script(0.2), { run });
    // One is deleted as it ends, and one at whatever point it has got to.
    await rig.namespace.delete('ProjectRun', await sweep.run(1, (trace) => hasEnded(trace.run.last)));
    await rig.namespace.delete('ProjectRun', await sweep.run(2, () => true));
    await sweep.ends('Succeeded/Completed', { total: 4, active: 0, failed: 0 });
    assert.equal(sweep.traces().length, 4);
  },

  async 'sweep-fails'(rig, name) {
    const sweep = await submit(rig, name, script(0.2, 3), { maxFailures: 1, maxRuns: 9 });
    await sweep.ends('Failed/TooManyFailures', { succeeded: 0 });
  },

  async 'sweep-cancelled'(rig, name) {
    const sweep = await submit(rig, name, ENDLESS, {});
    await sweep.run(1, hasRun);
    await rig.namespace.patch('RunSweep', name, { spec: { cancel: true } });
    await sweep.ends('Cancelled/Cancelled', { active: 0, failed: 0 });
  },
} satisfies Record<string, (rig: Rig, name: string) => Promise<void>>;
