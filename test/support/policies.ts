import { admin, type Namespace } from '../harness/index.js';

async function bind(
  ns: Namespace,
  apiVersion: string,
  kind: string,
  suffix: string,
  rule: object,
  body: object,
  binding = {},
) {
  const metadata = { name: `${ns.name}-${suffix}` };
  const matchConstraints = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': ns.name } },
    resourceRules: [{ apiVersions: ['v1'], operations: ['CREATE'], ...rule }],
  };
  await admin().create({ apiVersion, kind, metadata, spec: { matchConstraints, ...body } });
  await admin().create({
    apiVersion,
    kind: `${kind}Binding`,
    metadata,
    spec: { policyName: metadata.name, ...binding },
  });
}

/** Patches what is created in one namespace. It takes a moment to come into force. */
export function mutate(ns: Namespace, name: string, rule: object, expression: string) {
  const body = { reinvocationPolicy: 'Never', mutations: [{ patchType: 'JSONPatch', jsonPatch: { expression } }] };
  return bind(ns, 'admissionregistration.k8s.io/v1beta1', 'MutatingAdmissionPolicy', name, rule, body);
}

/** Refuses what does not meet the expression. It takes a moment to come into force. */
export function validate(ns: Namespace, name: string, rule: object, expression: string, message: string) {
  const body = { validations: [{ expression, message }] };
  return bind(ns, 'admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicy', name, rule, body, {
    validationActions: ['Deny'],
  });
}
