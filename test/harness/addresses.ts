// These exist only in the cluster's own network namespace, so they cannot clash with the machine's.
export const NODE_IP = '10.200.0.1';
export const NODE_NAME = 'test-node';
export const SERVICE_RANGE = '10.96.0.0/16';
export const POD_RANGE = '10.244.0.0/16';

export const REGISTRY = `${NODE_IP}:5000`;
export const PRIVATE_REGISTRY = { host: `${NODE_IP}:5001`, username: 'tester', password: 'open-sesame' };
/** For a test's own server in front of REGISTRY. The builder may push to it. */
export const REGISTRY_PROXY = `${NODE_IP}:5002`;
/** The node looks for these registries' images in REGISTRY. */
export const MIRRORED_REGISTRIES = ['docker.io', 'ghcr.io', 'quay.io'];

export const BUSYBOX = `${REGISTRY}/busybox:1`;
export const PAUSE = `${REGISTRY}/pause:1`;
