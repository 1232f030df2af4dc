import { SocksClient } from 'socks';
import { Agent, buildConnector, ProxyAgent, type Dispatcher } from 'undici';

/** Connections through a kubeconfig's `proxy-url`. This file is loaded only when there is one. */
export function throughProxy(
  uri: string,
  options: Agent.Options,
  toServer: buildConnector.BuildOptions,
  toProxy: buildConnector.BuildOptions,
): Dispatcher {
  const url = new URL(uri);
  if (!url.protocol.startsWith('socks'))
    return new ProxyAgent({ ...options, uri, requestTls: toServer, proxyTls: toProxy });

  // undici's own SOCKS support prints a warning that it is experimental.
  const proxy = {
    type: url.protocol.startsWith('socks4') ? 4 : 5,
    host: withoutBrackets(url.hostname),
    port: Number(url.port || 1080),
    userId: decodeURIComponent(url.username),
    password: decodeURIComponent(url.password),
  } as const;
  const startTls = buildConnector(toServer);
  const connect: buildConnector.connector = (target, done) => {
    const isTls = target.protocol === 'https:';
    const destination = { host: withoutBrackets(target.hostname), port: Number(target.port || (isTls ? 443 : 80)) };
    SocksClient.createConnection({ command: 'connect', proxy, destination }).then(
      ({ socket }) => (isTls ? startTls({ ...target, httpSocket: socket }, done) : done(null, socket)),
      (error: unknown) => done(error as Error, null),
    );
  };
  return new Agent({ ...options, connect });
}

function withoutBrackets(hostname: string): string {
  return hostname.replace(/^\[|\]$/g, '');
}
