import type { KubeconfigChoice } from '../kube/kubeconfig.js';
import type { Settings } from '../run/context.js';

export interface Options extends KubeconfigChoice, Settings {
  /** All namespaces when empty. */
  namespaces: string[];
  concurrency: number;
  leaderElect: boolean;
  leaderElectNamespace?: string;
  httpPort: number;
  httpHost?: string;
  logLevel: string;
  /** Text on a terminal and JSON elsewhere, when absent. */
  logFormat?: 'json' | 'text';
  logTail: boolean;
}
