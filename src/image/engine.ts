import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import Docker from 'dockerode';
import { dockerConfigPath, readDockerConfig } from './docker-config.js';
import { ImageError } from './error.js';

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
