import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeconfigError, messageOf } from './errors.js';
import { conflictIn, hasCredentials, withoutCredentials } from './identity.js';
import {
  findCluster,
  findContext,
  findUser,
  parseKubeconfig,
  type Cluster,
  type Context,
  type KubeconfigFile,
  type User,
} from './kubeconfig-file.js';
import { checkedProxy, proxyFromEnv } from './proxy-choice.js';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

export interface KubeconfigChoice {
  kubeconfig?: string;
  context?: string;
  /** Whether to leave out the proxy that the environment names. */
  ignoresProxyVariables?: boolean;
}

/** Which API server to reach, by which way, and as whom. */
export interface Target {
  /** Undefined for a pod's service account. */
  context?: string;
  /** With a scheme, and with no slash at its end. */
  server: string;
  proxyUrl?: string;
  namespace: string;
  cluster: Cluster;
  user: User;
  /** Says which identity in the kubeconfig goes unused, and why. */
  warning?: string;
}

/** Chooses as kubectl does, but never falls back to localhost:8080. */
export function loadKubeconfig(choice: KubeconfigChoice, env = process.env, serviceAccount = SERVICE_ACCOUNT): Target {
  const candidates = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(env.HOME ?? homedir(), '.kube/config')];
  const paths = choice.kubeconfig ? [choice.kubeconfig] : [...new Set(candidates)].filter((path) => existsSync(path));
  const files = paths.map(read);

  // An empty flag, as from a shell variable that is not set, chooses nothing.
  const name = [choice.context, ...files.map((file) => file['current-context'])].find(Boolean);
  const names = new Set(files.flatMap((file) => file.contexts?.flatMap((entry) => entry?.name ?? []) ?? []));
  const choices = `the contexts are: ${[...names].join(', ') || 'none'}`;
  const context = name === undefined ? {} : findContext(files, name);
  if (!context) throw new KubeconfigError(`context "${name ?? ''}" does not exist; ${choices}`);

  if (env.KUBERNETES_SERVICE_HOST && !context.cluster && !context.user) {
    const warning = `no context is current, so this pod's service account is used; ${choices}`;
    return { ...inCluster(context, env, serviceAccount), warning: !name && names.size > 0 ? warning : undefined };
  }
  if (name) return fromContext(files, name, context, choice.ignoresProxyVariables ? {} : env);
  if (files.length > 0) throw new KubeconfigError(`no cluster: no context is current, so set --context; ${choices}`);
  throw new KubeconfigError(`no cluster: ${candidates.join(', ')} does not exist; set --kubeconfig or KUBECONFIG`);
}

function read(path: string): KubeconfigFile {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new KubeconfigError(`cannot read the kubeconfig ${path}: ${messageOf(error)}`);
  }
  // Windows PowerShell's `>` writes UTF-16.
  return parseKubeconfig(path, bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf16le' : 'utf8'));
}

function fromContext(files: KubeconfigFile[], name: string, context: Context, env: NodeJS.ProcessEnv): Target {
  const cluster = findCluster(files, context.cluster ?? '');
  if (!cluster) throw new KubeconfigError(`context "${name}" names a cluster that is not defined`);
  const where = `cluster "${context.cluster ?? ''}"`;
  const url = serverOf(cluster, where);
  const server = url.origin + url.pathname.replace(/\/+$/, '');
  const { user, warning } = userFor(url, findUser(files, context.user ?? ''), context.user);

  const own = cluster['proxy-url'] && checkedProxy(cluster['proxy-url'], `the proxy-url of ${where}`);
  const proxyUrl = own ?? proxyFromEnv(url, env);
  return { context: name, server, proxyUrl, namespace: context.namespace ?? 'default', cluster, user, warning };
}

function serverOf(cluster: Cluster, where: string): URL {
  if (cluster['certificate-authority'] && cluster['certificate-authority-data'])
    throw new KubeconfigError(`${where} has both certificate-authority and certificate-authority-data; remove one`);
  const { server = '' } = cluster;
  // With no scheme kubectl speaks plain HTTP, even to a cluster that has a certificate authority.
  const url = server.includes('://') ? server : `http://${server}`;
  if (/^https?:\/\/[^/]/i.test(url) && URL.canParse(url)) return new URL(url);
  throw new KubeconfigError(`${where} has no usable server; set it to https://HOST:PORT`);
}

function userFor(url: URL, defined: User | undefined, name?: string): Pick<Target, 'user' | 'warning'> {
  const isTls = url.protocol === 'https:';
  if (name && !defined && isTls)
    throw new KubeconfigError(`user "${name}" is not defined; add it to the kubeconfig, or choose another --context`);
  const user = defined ?? {};
  const conflict = conflictIn(user);
  if (conflict) throw new KubeconfigError(`user "${name ?? ''}" ${conflict}`);
  const unused = `the credentials of user "${name ?? ''}" are not sent`;
  if (url.username || url.password) {
    const login = { username: decodeURIComponent(url.username), password: decodeURIComponent(url.password) };
    const warning = hasCredentials(user) ? `${unused}, since the server's URL has a name and password` : undefined;
    return { user: { ...withoutCredentials(user), ...login }, warning };
  }
  if (isTls || !hasCredentials(user)) return { user };
  const warning = `${unused} to ${url.origin}, which is not encrypted; to send them, use an https:// server`;
  return { user: withoutCredentials(user), warning };
}

function inCluster(context: Context, env: NodeJS.ProcessEnv, folder: string): Target {
  const { KUBERNETES_SERVICE_HOST: host = '', KUBERNETES_SERVICE_PORT: port = '443' } = env;
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const file = join(folder, 'namespace');
  const own = existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
  return {
    server,
    namespace: [context.namespace, env.POD_NAMESPACE, own].find(Boolean) ?? 'default',
    cluster: { server, 'certificate-authority': join(folder, 'ca.crt') },
    user: { tokenFile: join(folder, 'token') },
  };
}
