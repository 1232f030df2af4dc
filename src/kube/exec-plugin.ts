import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { isatty } from 'node:tty';
import * as z from 'zod';
import { messageOf } from './errors.js';
import { parseYaml, type Cluster, type ExecConfig } from './kubeconfig-file.js';

export interface PluginCredentials {
  token?: string;
  /** In PEM, as is the key. */
  cert?: string;
  key?: string;
  /** In milliseconds since 1970. */
  expires: number;
}

const field = z
  .string()
  .nullish()
  .transform((value) => (value === '' || value === null ? undefined : value));
const execCredential = z.object({
  apiVersion: z.string(),
  status: z.object({ token: field, clientCertificateData: field, clientKeyData: field, expirationTimestamp: field }),
});

/** Runs a credential plugin as kubectl does. The library's own way gives it no KUBERNETES_EXEC_INFO and no terminal. */
export async function runPlugin(
  exec: ExecConfig,
  cluster: Cluster,
  env: NodeJS.ProcessEnv,
): Promise<PluginCredentials> {
  const plugin = `the credential plugin ${exec.command}`;
  const interactive = exec.interactiveMode !== 'Never' && isatty(0);
  if (exec.interactiveMode === 'Always' && !interactive)
    throw new Error(`${plugin} has interactiveMode Always, and standard input is not a terminal; run this in one`);

  const spec = { cluster: exec.provideClusterInfo ? clusterInfo(cluster) : undefined, interactive };
  const info = JSON.stringify({ kind: 'ExecCredential', apiVersion: exec.apiVersion, spec });
  const added = Object.fromEntries(exec.env?.map(({ name, value }) => [name, value]) ?? []);
  const child = spawn('PATH' in added ? locate(exec.command, env) : exec.command, exec.args ?? [], {
    env: { ...env, ...added, KUBERNETES_EXEC_INFO: info },
    // A plugin tells the user on standard error how to log in.
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (chunk: string) => (output += chunk));
  await once(child, 'close').catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT')
      throw new Error(`cannot run ${plugin}: ${messageOf(error)}`);
    throw new Error(`${plugin} was not found; ${exec.installHint?.trim().replace(/\s+/g, ' ') ?? 'install it'}`);
  });
  if (child.exitCode !== 0)
    throw new Error(`${plugin} ended with ${child.signalCode ?? `exit code ${String(child.exitCode)}`}; log in again`);
  return credentialsIn(output, exec);
}

/** The PATH that a plugin is given is for the programs that it runs. Node would look for the plugin there too. */
function locate(command: string, env: NodeJS.ProcessEnv): string {
  if (isAbsolute(command)) return command;
  const folders = env.PATH?.split(delimiter).filter((folder) => isAbsolute(folder)) ?? [];
  return folders.map((folder) => join(folder, command)).find((path) => existsSync(path)) ?? command;
}

function clusterInfo(cluster: Cluster): Record<string, unknown> {
  const { extensions, 'certificate-authority': file, ...fields } = cluster;
  return {
    ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value)),
    ...(file && { 'certificate-authority-data': readFileSync(file, 'base64') }),
    config: extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension ?? null,
  };
}

/** No message quotes the output, which may hold a secret. */
function credentialsIn(output: string, exec: ExecConfig): PluginCredentials {
  const wrong = (what: string): Error => new Error(`the credential plugin ${exec.command} printed ${what}`);
  let printed: z.output<typeof execCredential>;
  try {
    printed = execCredential.parse(parseYaml(output));
  } catch {
    throw wrong('no ExecCredential with a status; run it by hand to see why');
  }
  if (printed.apiVersion !== exec.apiVersion)
    throw wrong(`${printed.apiVersion}, and the kubeconfig asks for ${exec.apiVersion}; make them agree`);
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = printed.status;
  if (!cert !== !key || !(token ?? cert)) throw wrong('neither a token nor a certificate with its key; log in again');
  const expires = expirationTimestamp ? Date.parse(expirationTimestamp) : Infinity;
  if (Number.isNaN(expires)) throw wrong('an expirationTimestamp that is not a time; it must follow RFC 3339');
  return { token, cert, key, expires };
}
