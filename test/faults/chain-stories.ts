import assert from 'node:assert/strict';
import { shellRun } from '../harness/builders.js';
import { ENDINGS } from '../harness/invariants.js';
import { shellSchedule, trigger, waitForTime } from '../support/schedules.js';
import { ENDLESS, script } from './kubelet.js';
import { type Trace, versionOf } from './record.js';
import type { Rig } from './rig.js';

const hasEnded = (run: any) => ENDINGS.includes(run?.status?.phase);
const timeOf = ({ run }: Trace) => run.last.metadata.labels['projectrun.dev/time'] as string;

/** Suspends a schedule, and checks what it promises by the record of its runs. */
async function finish(rig: Rig, name: string) {
  const { metadata } = await rig.namespace.patch('RunSchedule', name, { spec: { suspend: true } });
  const isOver = ({ status }: any) => status.observedGeneration === metadata.generation && !status.active;
  const { spec, status } = await rig.namespace.waitFor('RunSchedule', name, isOver, { timeout: rig.timeout });
  // The record has watches of its own, which may be behind this one.
  for (const run of await rig.namespace.list('ProjectRun', { 'projectrun.dev/schedule': name }))
    await rig.record.until(run.metadata.uid, (trace) => hasEnded(trace.run.last));
  const traces = [...rig.record.traces.values()].filter(
    ({ run }) => run.last?.metadata.ownerReferences?.[0].uid === metadata.uid,
  );
  const of = (id: string) => traces.filter((trace) => timeOf(trace) === id);
  const isBusy = (trace: Trace, version: number) =>
    (trace.run.at(version) && !hasEnded(trace.run.at(version))) ||
    trace.all('Pod', 'main').some((pod) => pod.at(version)?.status.phase === 'Running');
  const rules = {
    'no run is made twice': new Set(traces.map(({ run }) => run.last.metadata.name)).size === traces.length,
    'a time has all its runs, or is skipped and has none': status.times.every(
      ({ id, phase, reason }: any) =>
        reason === 'Replaced' || of(id).length === (phase === 'Skipped' ? 0 : spec.runs.length),
    ),
    'no time starts beside another': traces.every((trace) =>
      traces.every((other) => timeOf(other) === timeOf(trace) || !isBusy(other, versionOf(trace.run.versions[0]))),
    ),
    'the runs of a time have one commit': traces.every((trace) =>
      of(timeOf(trace)).every((other) => other.status.source?.commit === trace.status.source?.commit),
    ),
  };
  const broken = Object.entries(rules).flatMap(([rule, kept]) => (kept ? [] : rule));
  assert(
    broken.length === 0,
    `${name} broke "${broken.join('", "')}":\n${JSON.stringify(status)}\n${traces.join('\n')}`,
  );
}

/** What one user does with a chain of runs, or a schedule. */
export const chainStories = {
  async chain(rig, name) {
    const step = (suffix: string, text: string, need?: string) =>
      rig.submit(shellRun(`${name}-${suffix}`, text, { needs: need && [{ name: `${name}-${need}` }] }));
    const [c, b, a] = [
      await step('c', script(0), 'b'),
      await step('b', script(0.2, 3), 'a'),
      await step('a', script(0.2)),
    ];
    await Promise.all([a.ends('Succeeded/Completed'), b.ends('Failed/NonZeroExit'), c.ends('Failed/NeedFailed')]);
    const ending = versionOf(a.trace.run.versions.find(hasEnded));
    assert(
      b.trace.all('Job').every((job) => versionOf(job.versions[0]) > ending),
      `it did not wait:\n${String(b.trace)}`,
    );
    assert.deepEqual(c.trace.all('Job'), []);
  },

  async scheduled(rig, name) {
    const step: [string, object] = [script(0.2), { source: { git: { url: 'https://git.example/model.git' } } }];
    await rig.namespace.create(shellSchedule(name, { a: step, b: step }, { schedule: '@every 4s' }));
    await waitForTime(rig.namespace, name, { phase: 'Succeeded' }, rig.timeout);
    await finish(rig, name);
  },

  async 'schedule-replaces'(rig, name) {
    const steps = (text: string) =>
      shellSchedule(name, { a: text, b: [script(0), { needs: [{ name: 'a' }] }] }, { concurrencyPolicy: 'Replace' });
    await rig.namespace.create(steps(ENDLESS));
    const first = await trigger(rig.namespace, name, rig.timeout);
    await rig.namespace.patch('RunSchedule', name, { spec: steps(script(0)).spec });
    await rig.namespace.waitFor('ProjectRun', first.run('a'), ({ status }) => status.phase === 'Running', {
      timeout: rig.timeout,
    });
    const { id } = await trigger(rig.namespace, name, rig.timeout);
    await waitForTime(rig.namespace, name, { id, phase: 'Succeeded' }, rig.timeout);
    await finish(rig, name);
  },
} satisfies Record<string, (rig: Rig, name: string) => Promise<void>>;
