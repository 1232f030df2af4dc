import { NODE_IP, NODE_NAME, POD_RANGE } from '../addresses.js';
import { admin } from '../api.js';
import { pushBaseImages } from '../images.js';
import { clusterPath } from '../paths.js';
import { givePodsTheirShare } from './cgroups.js';
import {
  configure,
  CONTAINERD_SOCKET,
  linkIptables,
  startContainerd,
  startDaemon,
  startDocker,
  startRegistries,
} from './engines.js';
import { shieldMachine } from './isolation.js';

/** The parts of a node that need no API server. */
export async function startEngines() {
  await shieldMachine();
  linkIptables();
  givePodsTheirShare();
  await Promise.all([startRegistries().then(pushBaseImages), startContainerd().then(startDocker)]);
}

export async function startNode() {
  const kubeconfig = `--kubeconfig=${clusterPath('kubeconfig')}`;
  const hostname = `--hostname-override=${NODE_NAME}`;
  // The short cache lets a new Service resolve at once.
  const corefile = `cluster.local {\n bind ${NODE_IP}\n kubernetes cluster.local {\n  ttl 1\n  kubeconfig ${clusterPath('kubeconfig')} test\n }\n}\n`;
  startDaemon('coredns', ['-conf', configure('Corefile', corefile)]);
  startDaemon('kube-scheduler', [kubeconfig, '--leader-elect=false', '--secure-port=0']);
  startDaemon('kube-proxy', [
    kubeconfig,
    hostname,
    `--cluster-cidr=${POD_RANGE}`,
    // Zero leaves the machine's own settings alone.
    '--conntrack-max-per-core=0',
    '--conntrack-tcp-timeout-established=0',
    '--conntrack-tcp-timeout-close-wait=0',
    '--oom-score-adj=0',
  ]);

  const config = configure('kubelet.json', {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: 'AlwaysAllow' },
    containerRuntimeEndpoint: `unix://${CONTAINERD_SOCKET}`,
    cgroupsPerQOS: false,
    // With no cgroup for the pod, the kubelet panics when it takes a pod that is stopping for one to resize.
    featureGates: { InPlacePodVerticalScaling: false },
    enforceNodeAllocatable: [],
    failSwapOn: false,
    oomScoreAdj: 0,
    resolvConf: '',
    clusterDomain: 'cluster.local',
    clusterDNS: [NODE_IP],
    evictionHard: { 'nodefs.available': '0%', 'imagefs.available': '0%' },
    imageGCHighThresholdPercent: 100,
    maxPods: 500,
    registryPullQPS: 0,
    serializeImagePulls: false,
    volumePluginDir: clusterPath('volume-plugins'),
  });
  const flags = [
    `--config=${config}`,
    kubeconfig,
    hostname,
    `--node-ip=${NODE_IP}`,
    `--cert-dir=${clusterPath('pki')}`,
  ];
  await startDaemon('kubelet', flags).until('to be ready', async () => {
    const node = await admin().get('Node', NODE_NAME);
    return node?.status.conditions.some((entry: any) => entry.type === 'Ready' && entry.status === 'True');
  });
}
