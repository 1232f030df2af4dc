import { Duplex, PassThrough, Writable } from 'node:stream';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { PortForward } from '@kubernetes/client-node/dist/portforward.js';
import type { Connection } from './connection.js';
import { openWebSocket, type Channel } from './websocket.js';

interface PodPort {
  namespace: string;
  name: string;
  port: number;
}

/** One connection to a pod's port. */
export function forwardPort(connection: Connection, to: PodPort): Promise<Duplex> {
  return openWebSocket(connection, (config) => open(config, to));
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
