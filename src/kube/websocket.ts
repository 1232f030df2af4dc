import type { Socket } from 'node:net';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { Connection } from './connection.js';
import type { Credentials } from './credentials.js';
import { ApiError, ConnectionError, hasStatus } from './errors.js';

/** Longer than the API server tries to reach a node, so that its own answer comes first. */
const HANDSHAKE_MS = 60_000;

/** What we use of the library's WebSocket, whose types it does not install. */
export interface Channel extends NodeJS.EventEmitter {
  readonly protocol: string;
  readonly isPaused: boolean;
  send(frame: Buffer, done?: () => void): void;
  ping(): void;
  pause(): void;
  resume(): void;
  terminate(): void;
}

/** Lets `open` make one of the library's WebSockets, with the identity and the proxy of every other request. */
export async function openWebSocket<T>(connection: Connection, open: (config: KubeConfig) => Promise<T>): Promise<T> {
  for (let repeats = 0; ; repeats++) {
    const credentials = await connection.credentials();
    try {
      return await open(await configFor(connection, credentials));
    } catch (event) {
      const error = errorOf(event, connection.server);
      if (hasStatus(error, 401)) connection.discard(credentials);
      if (!hasStatus(error, 401) || repeats > 0) throw error;
    }
  }
}

/**
 * Node destroys a socket when a write fails, and with it what has arrived and is still unread: here, the last words of a
 * server that closed while we were sending. With this, only reading ends the connection.
 */
export function keepReadingAfterFailedWrite(channel: Channel): void {
  const { _socket: socket } = channel as { _socket?: Socket };
  if (!socket?._writev) return;
  const [write, writev] = [socket._write.bind(socket), socket._writev.bind(socket)];
  socket._write = (chunk, encoding, done) => write(chunk, encoding, () => done());
  socket._writev = (chunks, done) => writev(chunks, () => done());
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
  config.applyToHTTPSOptions = (applied) =>
    Promise.resolve(void Object.assign(applied, options, { handshakeTimeout: HANDSHAKE_MS }));
  return config;
}

/** The library rejects with the WebSocket's event, which is no Error, and has the status only in its message. */
function errorOf(event: unknown, server: string): Error {
  const { message } = event as { message: string };
  const [, status] = /^Unexpected server response: (\d+)$/.exec(message) ?? [];
  if (status) return new ApiError(Number(status), `the API server answered ${status}`);
  return new ConnectionError(`cannot reach ${server}: ${message}`);
}
