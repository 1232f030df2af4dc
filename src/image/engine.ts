import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import Docker from 'dockerode';
import { dockerConfigPath, ImageError, readDockerConfig } from './config.js';

/** How long the engine may say nothing. dockerode would wait for ever. */
const silenceMs = 10 * 60_000;
const pingMs = 15_000;

export async function connectToEngine(): Promise<Docker> {
  const options = engineOptions();
  try {
    await new Docker({ ...options, timeout: pingMs }).ping();
  } catch (error) {
    throw new ImageError(
      `cannot reach Docker (${(error as Error).message}): start it, or leave out the repository to run with no build`,
    );
  }
  return new Docker({ ...options, timeout: silenceMs });
}

/** The engine of Docker's current context. dockerode knows only DOCKER_HOST, which wins, and the default socket. */
export function engineOptions(): Docker.DockerOptions {
  const name = process.env.DOCKER_HOST ? undefined : process.env.DOCKER_CONTEXT || readDockerConfig().currentContext;
  if (!name || name === 'default') return {};
  const id = createHash('sha256').update(name).digest('hex');
  const path = dockerConfigPath('contexts', 'meta', id, 'meta.json');
  if (!existsSync(path)) throw new ImageError(`Docker context "${name}" does not exist: see \`docker context ls\``);
  const { Endpoints } = JSON.parse(readFileSync(path, 'utf8')) as { Endpoints: { docker: { Host: string } } };
  const [, socketPath] = /^(?:unix|npipe):\/\/(.*)/.exec(Endpoints.docker.Host) ?? [];
  if (socketPath) return { socketPath };

  const { protocol, hostname: host, port, username } = new URL(Endpoints.docker.Host);
  if (protocol === 'ssh:') {
    return { protocol: 'ssh', host, port, username, sshOptions: { agent: process.env.SSH_AUTH_SOCK } };
  }
  const [ca, cert, key] = ['ca', 'cert', 'key']
    .map((file) => dockerConfigPath('contexts', 'tls', id, 'docker', `${file}.pem`))
    .map((file) => (existsSync(file) ? readFileSync(file) : undefined));
  return { protocol: ca || cert ? 'https' : 'http', host, port, ca, cert, key };
}

export interface Progress {
  /** A line that stays. */
  line(text: string): void;
  /** The state of a transfer, which the next one replaces. */
  transfer(text: string): void;
}

interface EngineEvent {
  stream?: string;
  status?: string;
  id?: string;
  progressDetail?: { current?: number; total?: number };
  error?: string;
  errorDetail?: { message?: string };
}

/** Shows a build, pull or push, and returns its status lines. A failure is one more event in a stream that ends well. */
export async function followEvents(
  what: string,
  request: Promise<NodeJS.ReadableStream>,
  progress: Progress,
): Promise<string[]> {
  const statuses: string[] = [];
  const layers = new Map<string, number>();
  try {
    // Once a failure has ended the loop, an error of the connection would be uncaught.
    const lines = createInterface({ input: await request, crlfDelay: Infinity }).on('error', () => undefined);
    for await (const line of lines) {
      const event = JSON.parse(line || '{}') as EngineEvent;
      const failure = event.errorDetail?.message || event.error;
      if (failure) throw new Error(failure);
      if (event.stream?.trim()) progress.line(event.stream.trimEnd());
      if (event.id && event.progressDetail?.current) {
        layers.set(event.id, Math.max(layers.get(event.id) ?? 0, event.progressDetail.current));
        const bytes = [...layers.values()].reduce((sum, size) => sum + size);
        progress.transfer(`${event.status ?? ''}: ${(bytes / 1e6).toFixed(1)} MB`);
      } else if (event.status && !/^(?:Preparing|Waiting|Pulling fs layer|Verifying Checksum)$/.test(event.status)) {
        statuses.push(event.status);
        progress.line(event.id ? `${event.id}: ${event.status}` : event.status);
      }
    }
  } catch (error) {
    const cause = (error as Error).message.trim();
    const advice = /unauthorized|denied|authentication|no basic auth/i.test(cause) ? '; check `docker login`' : '';
    throw new ImageError(`${what} failed: ${cause}${advice}`);
  }
  return statuses;
}
