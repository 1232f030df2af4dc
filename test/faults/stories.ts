import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { shellRun } from '../harness/builders.js';
import { evict } from '../support/interruptions.js';
import { chainStories } from './chain-stories.js';
import { BROKEN, ENDLESS, needsMoreThan, SAVES, script, SLOW_TO_START, untilAttempt } from './kubelet.js';
import type { Trace } from './record.js';
import type { Rig } from './rig.js';
import { sweepStories } from './sweep-stories.js';

/** What one user does with one run, and the ending that they must get. `dice` is from 0 to 1. */
export type Story = (rig: Rig, name: string, dice: number) => Promise<unknown>;

const SUCCEEDED = 'Succeeded/Completed';
const CANCELLED = 'Cancelled/Cancelled';
const git = (host: string) => ({ git: { url: `https://${host}.example/model.git` } });
const ray = { workerGroups: [{ name: 'cpu', replicas: 2 }] };

const ends =
  (ending: string, text: string, spec: object = {}): Story =>
  async (rig, name) => {
    await (await rig.submit(shellRun(name, text, spec))).ends(ending);
  };

const isCancelled =
  (when: (trace: Trace) => unknown, spec: object = {}): Story =>
  async (rig, name) => {
    const run = await rig.submit(shellRun(name, ENDLESS, spec));
    await run.until(when);
    await run.edit({ cancel: true });
    await run.ends(CANCELLED);
  };

/** Evicts or deletes a pod of each attempt in turn, once all of them run. */
const isInterrupted =
  (times: number, ending: string, text: string, spec: any): Story =>
  async (rig, name, dice) => {
    const run = await rig.submit(shellRun(name, text, spec));
    for (let attempt = 1; attempt <= times; attempt++) {
      const running = (trace: Trace) =>
        trace.running().filter(({ last }) => last.metadata.labels['projectrun.dev/attempt'] === String(attempt));
      const pods = await run.until((trace) => running(trace).length === (spec.torch?.nodes ?? 1) && running(trace));
      const { last: pod } = pods[Math.floor(dice * 100) % pods.length]!;
      await (attempt % 2 === 1 ? evict(rig.namespace, pod) : rig.namespace.delete('Pod', pod.metadata.name));
    }
    await run.ends(ending);
    assert.equal(run.trace.status.attempts, times + Number(ending === SUCCEEDED), String(run.trace));
  };

async function code(rig: Rig, name: string, text = name) {
  await rig.namespace.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { 'train.py': text } });
  return { configMap: { name } };
}

export const stories = {
  succeeds: (rig, name, dice) => ends(SUCCEEDED, script(Number(dice.toFixed(2))))(rig, name, dice),
  fails: ends('Failed/NonZeroExit', script(0.2, 3)),
  malformed: ends('Failed/InvalidSpec', ENDLESS, { jobTemplate: { spec: { backofLimit: 1 } } }),
  'times-out': ends('Failed/TimedOut', ENDLESS, { timeout: '1s' }),
  'cancelled-at-once': isCancelled(() => true),
  'cancelled-running': isCancelled((trace) => trace.status.phase === 'Running'),

  interrupted: isInterrupted(2, SUCCEEDED, untilAttempt(3), { recovery: { interruptions: 2 }, source: git('git') }),
  'interrupted-and-saves': isInterrupted(2, SUCCEEDED, untilAttempt(3, SAVES), {
    retries: 1,
    recovery: { interruptions: 1 },
  }),
  'interrupted-too-often': isInterrupted(2, 'Failed/PodDeleted', ENDLESS, { recovery: { interruptions: 1 } }),
  'rank-interrupted': isInterrupted(1, SUCCEEDED, untilAttempt(2), {
    torch: { nodes: 2 },
    recovery: { interruptions: 1 },
  }),
  'head-interrupted': isInterrupted(1, SUCCEEDED, untilAttempt(2), { ray, recovery: { interruptions: 1 } }),
  'fails-twice': ends('Failed/NonZeroExit', script(0.2, 3), { retries: 1, recovery: { interruptions: 5 } }),
  'needs-memory': ends(SUCCEEDED, needsMoreThan('1Gi'), {
    resources: { limits: { memory: '1Gi' } },
    recovery: { maxMemory: '2Gi' },
  }),

  async 'interrupted-early'(rig, name) {
    const run = await rig.submit(shellRun(name, SLOW_TO_START));
    const pod = await run.until((trace) => trace.all('Pod').find(({ last }) => last.spec.nodeName));
    await rig.namespace.delete('Pod', pod.last.metadata.name);
    await run.ends(SUCCEEDED);
  },

  async 'cancelled-between'(rig, name, dice) {
    const run = await rig.submit(shellRun(name, ENDLESS, { recovery: { interruptions: 1 } }));
    await evict(rig.namespace, (await run.until((trace) => trace.running()[0])).last);
    await run.until((trace) => trace.status.recovery);
    await sleep(dice * 100);
    await run.edit({ cancel: true });
    await run.ends(CANCELLED);
  },

  async 'cancel-races'(rig, name, dice) {
    const run = await rig.submit(shellRun(name, script(0.5)));
    await run.until((trace) => trace.all('Pod').length > 0);
    // The Job's verdict comes a second or so after its pod has ended.
    await sleep(dice * 2500);
    await run.edit({ cancel: true });
    await run.ends(SUCCEEDED, CANCELLED);
  },

  async 'job-deleted'(rig, name) {
    const run = await rig.submit(shellRun(name, ENDLESS));
    const job = await run.until((trace) => trace.all('Job')[0]);
    await rig.namespace.delete('Job', job.last.metadata.name);
    await run.ends('Failed/JobDeleted');
  },

  async remade(rig, name, dice) {
    const first = await rig.submit(shellRun(name, ENDLESS));
    if (dice > 0.3) await first.until((trace) => trace.all('Job').length > 0);
    await rig.namespace.delete('ProjectRun', name);
    await first.until((trace) => trace.run.gone);
    await ends(SUCCEEDED, script(0.2))(rig, name, dice);
  },

  async suspended(rig, name) {
    const run = await rig.submit(shellRun(name, ENDLESS));
    await run.until((trace) => trace.status.phase === 'Running');
    await run.edit({ suspend: true });
    await run.until((trace) => trace.status.phase === 'Suspended' && trace.running().length === 0);
    await run.edit({ suspend: false });
    await run.until((trace) => trace.status.phase === 'Running');
    await run.edit({ cancel: true });
    await run.ends(CANCELLED);
  },

  async expires(rig, name) {
    const run = await rig.submit(shellRun(name, script(0), { ttlAfterFinished: '1s' }));
    await run.ends(SUCCEEDED);
    await run.until((trace) => trace.children.every((child) => child.gone));
  },

  git: ends(SUCCEEDED, script(0.2), { source: git('git') }),
  'git-fails': ends('Failed/SourceFailed', ENDLESS, { source: git(BROKEN) }),
  'cancelled-preparing': isCancelled((trace) => trace.all('Job').length > 0, { source: git('git') }),

  async builds(rig, name, dice) {
    // Some runs have the same code, and so share a build.
    const source = await code(rig, name, dice < 0.5 ? 'shared' : name);
    await ends(SUCCEEDED, script(0.2), { source, build: { repository: 'registry.example/model' } })(rig, name, dice);
  },

  async 'build-fails'(rig, name, dice) {
    const spec = { source: await code(rig, name), build: { repository: `${BROKEN}.example/model` } };
    await ends('Failed/BuildFailed', ENDLESS, spec)(rig, name, dice);
  },

  async 'cancelled-building'(rig, name, dice) {
    const source = await code(rig, name, dice < 0.5 ? 'shared' : name);
    const spec = { source, build: { repository: 'registry.example/model' } };
    await isCancelled((trace) => trace.status.build ?? trace.status.jobName, spec)(rig, name, dice);
  },

  ray: ends(SUCCEEDED, script(2), { ray }),
  'ray-cancelled': isCancelled((trace) => trace.running('worker').length === 2, { ray }),

  async 'ray-scaled'(rig, name) {
    const run = await rig.submit(shellRun(name, ENDLESS, { ray }));
    await run.until((trace) => trace.running('worker').length === 2);
    await run.edit({ ray: { workerGroups: [{ name: 'cpu', replicas: 1 }] } });
    const survivor = await run.until((trace) => trace.running('worker').length === 1 && trace.running('worker')[0]);
    await rig.namespace.delete('Pod', survivor.last.metadata.name);
    await run.until((trace) => survivor.gone && trace.running('worker').length === 1);
    await run.edit({ cancel: true });
    await run.ends(CANCELLED);
  },

  ...sweepStories,
  ...chainStories,
} satisfies Record<string, Story>;

export type StoryName = keyof typeof stories;
export const storyNames = Object.keys(stories) as StoryName[];

/** Tells stories side by side, each under its own name. */
export const tell = (rig: Rig, names: StoryName[], suffix = '') =>
  Promise.all(names.map((name) => stories[name](rig, name + suffix, 0.6)));
