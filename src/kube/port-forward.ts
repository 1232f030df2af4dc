import { Duplex, PassThrough, Writable } from 'node:stream';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { PortForward } from '@kubernetes/client-node/dist/portforward.js';
import type { Connection } from './connection.js';
import type { Credentials } from './credentials.js';
import { ApiError, ConnectionError, hasStatus } from './errors.js';

/** What we use of the library's WebSocket, whose types it does not install. */
interface Channel extends NodeJS.EventEmitter {
  pause(): void;
  resume(): void;
  terminate(): void;
}

interface PodPort {
  namespace: string;
  name: string;
  port: number;
}

/** One connection to a pod's port, with the identity and the proxy of every other request. */
export async function forwardPort(connection: Connection, to: PodPort): Promise<Duplex> {
  for (let repeats = 0; ; repeats++) {
    const credentials = await connection.credentials();
    try {
      return await open(await configFor(connection, credentials), to);
    } catch (event) {
      const error = errorOf(event, connection.server);
      if (hasStatus(error, 401)) connection.discard(credentials);
      if (!hasStatus(error, 401) || repeats > 0) throw error;
    }
  }
}

/** The library takes the server and the options of its request from a kubeconfig, so this one gives it ours. */
async function configFor({ server, proxyUrl }: Connection, { options }: Credentials): Promise<KubeConfig> {
  if (proxyUrl?.startsWith('https:')) {
    const { trustInProxy } = await import('./proxy.js');
    // The library makes the agent, and has no setting for this.
    Object.assign(options.agent as object, { proxyRequestOptions: trustInProxy(options) });
  }
  const config = new KubeConfig();
  config.loadFromClusterAndUser({ name: 'cluster', server, skipTLSVerify: false }, { name: 'user' });
  config.applyToHTTPSOptions = (applied) => Promise.resolve(void Object.assign(applied, options));
  return config;
}

async function open(config: KubeConfig, { namespace, name, port }: PodPort): Promise<Duplex> {
  let channel: Channel | undefined = undefined;
  const toPod = new PassThrough();
  const socket = new Duplex({
    read: () => channel?.resume(),
    write: (chunk: Buffer, _, done) => void toPod.write(chunk, done),
    destroy(error, done) {
      channel?.terminate();
      done(error);
    },
  });
  const fromPod = new Writable({
    write(chunk: Buffer, _, done) {
      if (chunk.length > 0 && !socket.push(chunk)) channel?.pause();
      done();
    },
  });
  channel = (await new PortForward(config).portForward(namespace, name, [port], fromPod, null, toPod)) as Channel;
  channel.on('close', () => socket.push(null));
  return socket;
}

/** The library rejects with the WebSocket's event, which is no Error, and has the status only in its message. */
function errorOf(event: unknown, server: string): Error {
  const { message } = event as { message: string };
  const [, status] = /^Unexpected server response: (\d+)$/.exec(message) ?? [];
  if (status) return new ApiError(Number(status), `the API server answered ${status}`);
  return new ConnectionError(`cannot reach ${server}: ${message}`);
}
