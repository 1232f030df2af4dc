import assert from 'node:assert/strict';
import { STAND_IN_LABEL } from '../harness/cluster/stand-in-node.js';
import { OPERATOR, SYSTEM_NAMESPACE } from '../harness/install.js';
import { ENDINGS } from '../harness/invariants.js';
import { Namespace } from '../harness/namespace.js';
import { type Falsy, until, WAIT_TIMEOUT } from '../harness/until.js';
import { runPods } from './kubelet.js';
import { brokenPromises, leftOvers } from './promises.js';
import { Record, type Trace } from './record.js';
import { Replica, type ReplicaOptions } from './replica.js';

/** For a test that kills the operator at each kind of write: one wait can span every restart. */
export const ALL_RESTARTS_MS = 800_000;

/** A namespace whose pods run by themselves, the record of it, and operators that faults can be done to. */
export class Rig {
  readonly replicas: Replica[] = [];
  private readonly kubeletErrors: unknown[] = [];

  private constructor(
    readonly namespace: Namespace,
    readonly record: Record,
    readonly timeout: number,
  ) {
    runPods(namespace, record, (error) => this.kubeletErrors.push(error));
  }

  static async start(timeout = WAIT_TIMEOUT) {
    const namespace = new Namespace(`faults-${crypto.randomUUID().slice(0, 8)}`);
    await namespace.setUp({ [STAND_IN_LABEL]: 'true' });
    return new Rig(namespace, await Record.start(namespace), timeout);
  }

  /** An operator for this namespace, yet to be started. */
  async replica(options: ReplicaOptions = {}) {
    const replica = await Replica.create({ namespaces: [this.namespace.name], ...options });
    this.replicas.push(replica);
    return replica;
  }

  /** One that stands for election, on a Lease in this namespace. */
  async candidate(options: ReplicaOptions = {}) {
    const [apiVersion, metadata] = ['rbac.authorization.k8s.io/v1', { name: 'election' }];
    const shipped = await this.namespace.request('GET', this.namespace.path('Role', undefined, SYSTEM_NAMESPACE));
    const rules = shipped.items.flatMap((role: any) => role.rules);
    const subjects = [{ kind: 'ServiceAccount', namespace: SYSTEM_NAMESPACE, name: OPERATOR }];
    const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', ...metadata };
    await this.namespace.apply({ apiVersion, kind: 'Role', metadata, rules });
    await this.namespace.apply({ apiVersion, kind: 'RoleBinding', metadata, subjects, roleRef });
    return this.replica({ ...options, args: ['--leader-elect', '--leader-elect-namespace', this.namespace.name] });
  }

  async submit(manifest: object) {
    const { name, uid } = (await this.namespace.create(manifest)).metadata;
    const trace = this.record.trace(uid);
    const waitUntil = <T>(check: (trace: Trace) => T | Falsy) => this.record.until(uid, check, this.timeout);
    return {
      trace,
      until: waitUntil,
      edit: (spec: object) => this.namespace.patch('ProjectRun', name, { spec }),
      /** Waits for the ending, which must be one of these, each `phase/reason`. */
      async ends(...allowed: string[]) {
        await waitUntil(({ status }) => ENDINGS.includes(status.phase));
        const ending = `${trace.status.phase}/${trace.status.reason}`;
        assert(allowed.includes(ending), `${name} ended as ${ending}, not ${allowed.join(' or ')}\n${String(trace)}`);
      },
    };
  }

  /** Once every run has ended: waits for the clean-up, and throws if any promise was ever broken. */
  async verify() {
    const isClean = () => leftOvers(this.record).length === 0;
    await until('the clean-up', isClean, { timeout: this.timeout }).catch(() => undefined);
    const problems = [...brokenPromises(this.record), ...leftOvers(this.record)];
    assert(problems.length === 0, `${problems.length} runs broke a promise:\n${problems.slice(0, 5).join('\n')}`);
    assert.deepEqual(this.kubeletErrors, []);
  }

  async close() {
    await Promise.all(this.replicas.map((replica) => replica.close()));
    this.namespace.close();
    await this.namespace.delete('Namespace', this.namespace.name);
    await this.namespace.request('DELETE', this.namespace.path('Pod'), { gracePeriodSeconds: 0 });
  }
}

/** Runs a scenario on a fresh rig, and then verifies the record. A failure prints what the operators complained of. */
export async function withRig(scenario: (rig: Rig) => Promise<unknown>, timeout?: number) {
  const rig = await Rig.start(timeout);
  try {
    await scenario(rig);
    await rig.verify();
  } catch (error) {
    for (const replica of rig.replicas) console.error(replica.log().split('\n').slice(-40).join('\n'));
    throw error;
  } finally {
    await rig.close();
  }
}
