import type { Command } from 'commander';
import type { KubeClient } from '../kube/client.js';

export interface ClusterOptions {
  namespace?: string;
  context?: string;
  kubeconfig?: string;
}

export interface Session {
  client: KubeClient;
  namespace: string;
}

/** Adds the flags that mean what they mean to kubectl. */
export function withClusterOptions(command: Command): Command {
  return command
    .option('-n, --namespace <name>', "the namespace (default: the context's)")
    .option('--context <name>', 'the kubeconfig context')
    .option('--kubeconfig <file>', 'the kubeconfig file');
}

export async function connect({ namespace, context, kubeconfig }: ClusterOptions): Promise<Session> {
  // Loaded late, so that --help answers at once.
  const [{ KubeClient }, { Connection }] = await Promise.all([
    import('../kube/client.js'),
    import('../kube/connection.js'),
  ]);
  const connection = new Connection({ context, kubeconfig });
  return { client: new KubeClient(connection), namespace: namespace ?? connection.namespace };
}
