import { createConnection } from 'node:net';
import { SocksClient } from 'socks';
import { Agent, buildConnector, ProxyAgent, type Dispatcher } from 'undici';

/** Connections through a kubeconfig's `proxy-url`. This file is loaded only when there is one. */
export function throughProxy(
  uri: string,
  options: Agent.Options,
  toServer: buildConnector.BuildOptions,
  toProxy: { signal: AbortSignal; timeout: number },
): Dispatcher {
  const url = new URL(uri);
  const [userId, password] = [decodeURIComponent(url.username), decodeURIComponent(url.password)];
  if (!url.protocol.startsWith('socks')) {
    // undici would leave out a name that has no password.
    const token = userId ? `Basic ${Buffer.from(`${userId}:${password}`).toString('base64')}` : undefined;
    return new ProxyAgent({ ...options, uri, token, requestTls: toServer, proxyTls: toProxy });
  }

  // undici's own SOCKS support prints a warning that it is experimental.
  const address = { host: withoutBrackets(url.hostname), port: Number(url.port || 1080) };
  const proxy = { ...address, type: url.protocol.startsWith('socks4') ? 4 : 5, userId, password } as const;
  const startTls = buildConnector(toServer);
  const connect: buildConnector.connector = (target, done) => {
    const isTls = target.protocol === 'https:';
    const destination = { host: withoutBrackets(target.hostname), port: Number(target.port || (isTls ? 443 : 80)) };
    SocksClient.createConnection({
      command: 'connect',
      proxy,
      destination,
      existing_socket: createConnection({ ...toProxy, ...address }),
    }).then(
      ({ socket }) => (isTls ? startTls({ ...target, httpSocket: socket }, done) : done(null, socket)),
      (error: unknown) => done(error as Error, null),
    );
  };
  return new Agent({ ...options, connect });
}

function withoutBrackets(hostname: string): string {
  return hostname.replace(/^\[|\]$/g, '');
}
