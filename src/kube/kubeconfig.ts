import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { KubeconfigError, messageOf } from './errors.js';

export interface KubeconfigChoice {
  kubeconfig?: string;
  context?: string;
}

/**
 * Finds credentials as kubectl does. The library's own `loadFromDefault` falls back to localhost:8080, lets the last
 * file's context win, and refuses files that repeat a name.
 */
export function loadKubeconfig({ kubeconfig, context }: KubeconfigChoice, env = process.env): KubeConfig {
  const candidates = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube', 'config')];
  const files = kubeconfig === undefined ? candidates.filter((file) => existsSync(file)) : [kubeconfig];
  const config = new KubeConfig();
  if (files.length > 0) mergeInto(config, files.map(read));
  else if (env.KUBERNETES_SERVICE_HOST) config.loadFromCluster();
  else throw new KubeconfigError(`no cluster: ${candidates.join(', ')} does not exist; set --kubeconfig or KUBECONFIG`);

  const name = context ?? config.currentContext;
  const choices = `the contexts are: ${config.contexts.map((each) => each.name).join(', ') || 'none'}`;
  if (!name) throw new KubeconfigError(`no cluster: no context is current, so set --context; ${choices}`);
  if (!config.getContextObject(name)) throw new KubeconfigError(`context "${name}" does not exist; ${choices}`);
  config.setCurrentContext(name);
  if (!config.getCurrentCluster()) throw new KubeconfigError(`context "${name}" names a cluster that is not defined`);
  return config;
}

function read(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromFile(file);
  } catch (error) {
    throw new KubeconfigError(`cannot read the kubeconfig ${file}: ${messageOf(error).split('\n')[0] ?? ''}`);
  }
  return config;
}

/** Look-ups take the first entry of a name, so the first file wins. */
function mergeInto(config: KubeConfig, files: KubeConfig[]): void {
  config.loadFromOptions({
    clusters: files.flatMap((file) => file.clusters),
    users: files.flatMap((file) => file.users),
    contexts: files.flatMap((file) => file.contexts),
    currentContext: files.find((file) => file.currentContext)?.currentContext ?? '',
  });
}
