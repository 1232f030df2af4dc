import { createReadStream, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { NODE_IP, SERVICE_RANGE } from '../addresses.js';
import { Api } from '../api.js';
import { clusterPath } from '../paths.js';
import { type Process, startProcess } from '../process.js';
import { freePort } from '../servers.js';
import { kubernetes } from '../tools/pinned.js';

/** A kube-apiserver for the control plane whose files are in `dir`. */
export async function launchApiServer(dir: string, port: number, { first }: { first: boolean }) {
  const read = (file: string) => JSON.parse(readFileSync(join(dir, file), 'utf8'));
  const { etcd, audit } = read('api-server.json');
  const url = `https://${NODE_IP}:${port}`;
  const api = new Api(undefined, { ...read('credentials.json'), server: url });
  const auditFlags = [
    `--audit-policy-file=${join(import.meta.dirname, 'audit-policy.yaml')}`,
    `--audit-log-path=audit-${port}.jsonl`,
    '--audit-log-maxsize=10000',
  ];
  const command = [
    kubernetes.bin('kube-apiserver'),
    `--etcd-servers=${etcd}`,
    `--advertise-address=${NODE_IP}`,
    `--secure-port=${port}`,
    '--tls-cert-file=tls.crt',
    '--tls-private-key-file=tls.key',
    '--token-auth-file=tokens.csv',
    '--authorization-mode=RBAC',
    '--service-account-key-file=service-accounts.key',
    '--service-account-signing-key-file=service-accounts.key',
    '--service-account-issuer=https://kubernetes.default.svc',
    `--service-cluster-ip-range=${SERVICE_RANGE}`,
    '--kubelet-preferred-address-types=InternalIP',
    '--allow-privileged',
    // On in OpenShift and other strict clusters: the shipped RBAC has to pass it.
    '--enable-admission-plugins=OwnerReferencesPermissionEnforcement',
    // Only the node lifecycle controller, which is off, would lift this plugin's taint.
    '--disable-admission-plugins=TaintNodesByCondition',
    '--feature-gates=MutatingAdmissionPolicy=true',
    '--runtime-config=admissionregistration.k8s.io/v1beta1=true',
    // Pods reach the first one alone, so that stopping another disturbs nobody.
    `--endpoint-reconciler-type=${first ? 'lease' : 'none'}`,
    ...(audit ? auditFlags : []),
  ];

  let running: Process;
  const start = async () => {
    running = startProcess('kube-apiserver', command, { logFile: join(dir, `kube-apiserver-${port}.log`), cwd: dir });
    await running.until('to be ready', () => api.request('GET', '/readyz'));
  };
  await start();
  return { url, start, stop: (signal: NodeJS.Signals = 'SIGKILL') => running.stop(signal) };
}

/** One more API server on the cluster's etcd, for a test to stop and start. */
export async function startApiServer({ port }: { port?: number } = {}) {
  return launchApiServer(clusterPath(), port ?? (await freePort()), { first: false });
}

/** Every request of a service account, and every write to a Job or to one of our kinds, from all API servers. */
export async function auditEvents(filter: (event: any) => boolean = () => true, dir = clusterPath()) {
  const events: any[] = [];
  for (const file of readdirSync(dir).filter((name) => name.startsWith('audit-'))) {
    for await (const line of createInterface(createReadStream(join(dir, file)))) {
      const event = parseWholeLine(line);
      if (event && filter(event)) events.push(event);
    }
  }
  return events;
}

/** The last line may be half written. */
function parseWholeLine(line: string) {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
