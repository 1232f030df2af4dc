import { admin } from '../api.js';

export const STAND_IN_NODE = 'stand-in';
/** Pods in a namespace with this label are left to the stand-in kubelet. */
export const STAND_IN_LABEL = 'test.projectrun.dev/stand-in';

const metadata = { name: STAND_IN_NODE };

/** Pods bound to a node that does not exist are deleted, so it exists. */
export function createStandInNode() {
  const taints = [{ key: STAND_IN_LABEL, effect: 'NoSchedule' }];
  return admin().create({ apiVersion: 'v1', kind: 'Node', metadata, spec: { taints } });
}

/** Lets the API tests run beside a real node: their pods name a scheduler that nobody runs. */
export async function keepSchedulerOffStandInPods() {
  const apiVersion = 'admissionregistration.k8s.io/v1beta1';
  const expression = `[JSONPatch{op: "add", path: "/spec/schedulerName", value: "${STAND_IN_NODE}"}]`;
  const spec = {
    matchConstraints: {
      namespaceSelector: { matchLabels: { [STAND_IN_LABEL]: 'true' } },
      resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
    },
    reinvocationPolicy: 'Never',
    mutations: [{ patchType: 'JSONPatch', jsonPatch: { expression } }],
  };
  await admin().create({ apiVersion, kind: 'MutatingAdmissionPolicy', metadata, spec });
  await admin().create({
    apiVersion,
    kind: 'MutatingAdmissionPolicyBinding',
    metadata,
    spec: { policyName: STAND_IN_NODE },
  });
}
