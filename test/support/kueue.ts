import { admin, type Namespace, until } from '../harness/index.js';
import { mutate } from './policies.js';

// What Kueue does to a namespace that has a default queue, by the API server's own admission policies.

const GROUP = 'kueue.x-k8s.io';

/** Only the names are Kueue's. */
export async function installWorkloads(version: string) {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: version, served: true, storage: true, schema }];
  const spec = { group: GROUP, scope: 'Namespaced', names: { kind: 'Workload', plural: 'workloads' }, versions };
  await admin().apply({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `workloads.${GROUP}` },
    spec,
  });
  await until('Workloads to be served', () => admin().request('GET', `/apis/${GROUP}/${version}/workloads`));
}

export async function queueByDefault(ns: Namespace) {
  const label = `JSONPatch{op: "add", path: "/metadata/labels/${GROUP}~1queue-name", value: "default"}`;
  const rules = {
    jobs: ['batch', 'true', 'JSONPatch{op: "add", path: "/spec/suspend", value: true}'],
    pods: [
      '',
      '!has(object.metadata.ownerReferences) || object.metadata.ownerReferences[0].kind != "Job"',
      `JSONPatch{op: "add", path: "/spec/schedulingGates", value: [{"name": "${GROUP}/admission"}]}`,
    ],
  };
  for (const [resource, [group, condition, patch]] of Object.entries(rules)) {
    await mutate(
      ns,
      `queue-${resource}`,
      { apiGroups: [group], resources: [resource] },
      `${condition} ? [${label}, ${patch}] : []`,
    );
  }
  const metadata = { name: 'probe', labels: { probe: 'true' } };
  const probe = { apiVersion: 'v1', kind: 'Pod', metadata, spec: { containers: [{ name: 'main', image: 'any' }] } };
  await until(
    'the policies',
    async () => (await ns.request('POST', `${ns.path('Pod')}?dryRun=All`, probe)).spec.schedulingGates,
  );
}

/** Creates or changes the Workload of a Job or a pod. */
export async function setWorkload(ns: Namespace, version: string, owner: any, spec: object, conditions: object[] = []) {
  const { name, uid } = owner.metadata;
  const [apiVersion, kind] = owner.spec.template ? ['batch/v1', 'Job'] : ['v1', 'Pod'];
  const metadata = { name, ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] };
  const workload = { apiVersion: `${GROUP}/${version}`, kind: 'Workload', metadata, spec, status: { conditions } };
  const path = `/apis/${GROUP}/${version}/namespaces/${ns.name}/workloads/${name}?fieldManager=kueue&force=true`;
  await ns.request('PATCH', path, workload, 'application/apply-patch+yaml');
}
