import { NODE_IP } from '../harness/addresses.js';
import { sharedServer } from '../harness/servers.js';
import { python } from '../harness/tools/pinned.js';

/** The real server, kept small: one worker, and no background jobs. */
export const mlflowServerOptions = (port: number, args: string[] = [], env: Record<string, string> = {}) => ({
  port,
  command: (dir: string) => [
    ...[python.bin('python'), '-m', 'mlflow', 'server', '--host', NODE_IP, '--port', String(port), '--workers', '1'],
    ...['--backend-store-uri', `sqlite:///${dir}/mlflow.db`, ...args],
  ],
  env: { MLFLOW_SERVER_ENABLE_JOB_EXECUTION: 'false', MLFLOW_DISABLE_TELEMETRY: 'true', ...env },
  readyPath: '/health',
});

export const mlflowServer = sharedServer('mlflow', mlflowServerOptions(5100));

export const operatorSettings = { PROJECTRUN_TRACKING_URI: mlflowServer.url };
