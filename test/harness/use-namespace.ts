import { basename } from 'node:path';
import { afterAll, aroundEach, beforeAll, expect } from 'vitest';
import { STAND_IN_LABEL } from './cluster/stand-in-node.js';
import { Namespace } from './namespace.js';
import { operatorPodLog, operatorPodMetrics, restartOperatorPods } from './operator-pod.js';
import { type Operator, type OperatorOptions, startOperator } from './operator.js';
import { describeLog, describeRun, touchedRuns } from './report.js';

interface Options {
  /** `false` leaves starting operators to the test. A function is called once the file's earlier hooks have run. */
  operator?: false | OperatorOptions | (() => OperatorOptions | Promise<OperatorOptions>);
  labels?: Record<string, string>;
  /** How many further namespaces the same operator should serve. */
  others?: number;
}

const isEndToEnd = () => process.env.HARNESS_LAYER === 'e2e';
export const operatorIsInPod = () => isEndToEnd() && process.env.HARNESS_OPERATOR === 'pod';

function freshName() {
  const file = basename(expect.getState().testPath ?? 'test').split('.')[0]!;
  return `${file
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 30)}-${crypto.randomUUID().slice(0, 6)}`;
}

export class TestNamespace extends Namespace {
  readonly others: Namespace[];
  private local?: Operator;

  constructor(private readonly options: Options) {
    super(freshName());
    this.others = Array.from({ length: options.others ?? 0 }, () => new Namespace(freshName()));
  }

  get operator() {
    if (!this.local)
      throw new Error('There is no local operator here: use operatorLog(), metrics() or restartOperator()');
    return this.local;
  }

  async startOperator() {
    const { operator = {} } = this.options;
    if (operatorIsInPod()) return;
    const options = typeof operator === 'function' ? await operator() : operator || {};
    this.local = await startOperator({ namespaces: [this, ...this.others].map(({ name }) => name), ...options });
  }

  async restartOperator(signal?: NodeJS.Signals) {
    if (operatorIsInPod()) return restartOperatorPods(signal);
    await this.operator.stop(signal);
    await this.startOperator();
  }

  async operatorLog() {
    return operatorIsInPod() ? operatorPodLog() : (this.local?.log() ?? '');
  }

  metrics() {
    return operatorIsInPod() ? operatorPodMetrics() : this.operator.metrics();
  }

  /** Leaves no pod running and nothing that waits for an operator that is gone. */
  async tearDown() {
    await this.local?.stop('SIGKILL');
    for (const namespace of [this, ...this.others]) {
      namespace.close();
      await namespace.delete('Namespace', namespace.name);
      for (const kind of ['RunSchedule', 'RunSweep', 'ProjectRun', 'Job', 'Pod']) await dropFinalizers(namespace, kind);
      await namespace.request('DELETE', namespace.path('Job'), { propagationPolicy: 'Background' });
      await namespace.request('DELETE', namespace.path('Pod'), { gracePeriodSeconds: 0 });
    }
  }
}

async function dropFinalizers(namespace: Namespace, kind: string) {
  // A test may have deleted the CRDs, and any of these may go while we work.
  const objects = await namespace.list(kind).catch(() => []);
  const held = objects.filter((object) => object.metadata.finalizers);
  await Promise.allSettled(
    held.map(({ metadata }) => namespace.patch(kind, metadata.name, { metadata: { finalizers: null } })),
  );
}

/** Gives the tests of a file, or of a `describe`, a fresh namespace that an operator serves. */
export function useNamespace(options: Options = {}) {
  if (isEndToEnd() && options.operator !== undefined) {
    throw new Error('End-to-end tests share one operator: export operatorSettings, or move the test to test/api');
  }
  const namespace = new TestNamespace(options);
  const all = [namespace, ...namespace.others];

  beforeAll(async () => {
    for (const each of all) await each.setUp({ [STAND_IN_LABEL]: String(!isEndToEnd()), ...options.labels });
    if (options.operator !== false) await namespace.startOperator();
  });

  aroundEach(async (runTest, { task }) => {
    const touched = new Map<string, Namespace>();
    await touchedRuns.run(touchedRuns.getStore() ?? touched, runTest);
    if (task.result?.state !== 'fail') return;
    const runs = await Promise.all([...touched].slice(-5).map(([run, where]) => describeRun(where, run).catch(String)));
    const log = describeLog(await namespace.operatorLog().catch(String), [...touched.keys()]);
    console.error([...runs, log].join('\n'));
  });

  afterAll(async () => {
    await namespace.tearDown();
    expect(all.flatMap((each) => each.violations.map(({ text }) => text))).toEqual([]);
  });
  return namespace;
}
