import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { PortForward } from '@kubernetes/client-node/dist/portforward.js';
import { messageOf } from '../../kube/errors.js';
import type { Pod } from '../../kube/objects.js';
import { PORT } from '../../viewer/names.js';
import type { Session } from '../cluster.js';
import { CliError } from '../errors.js';

/** Loopback only: TensorBoard has no login. */
const HOST = '127.0.0.1';

/** What we use of the library's WebSocket, whose types it does not install. */
interface Channel extends NodeJS.EventEmitter {
  terminate(): void;
}

/** A local port that leads to whichever pod is the viewer's now. */
export class Tunnel {
  private readonly server = createServer({ pauseOnConnect: true }, (socket) => this.accept(socket));
  private readonly sockets = new Set<Socket>();
  private pod?: Pod;

  constructor(
    private readonly session: Session,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Returns the URL. With no port given it takes TensorBoard's own, or any if that is in use. */
  async listen(port: number | undefined): Promise<string> {
    const bind = (chosen: number): Promise<unknown> => once(this.server.listen(chosen, HOST), 'listening');
    await bind(port ?? PORT).catch((error: unknown) => {
      if (port === undefined) return bind(0);
      throw new CliError(`cannot listen on port ${port} (${messageOf(error)}): choose another with --port`);
    });
    return `http://${HOST}:${(this.server.address() as AddressInfo).port}/`;
  }

  /** Also forwards the connections that have been waiting for a pod. */
  open(pod: Pod): void {
    this.pod = pod;
    for (const socket of this.sockets) void this.forward(socket, pod);
  }

  /** Drops the connections to the pod. New ones wait for the next. */
  pause(): void {
    this.pod = undefined;
    for (const socket of this.sockets) socket.destroy();
    this.sockets.clear();
  }

  close(): void {
    this.pause();
    this.server.close();
  }

  private accept(socket: Socket): void {
    this.sockets.add(socket);
    // A browser that hangs up is no error.
    socket.on('error', () => socket.destroy()).on('close', () => this.sockets.delete(socket));
    if (this.pod) void this.forward(socket, this.pod);
  }

  private async forward(socket: Socket, { metadata }: Pod): Promise<void> {
    try {
      const forwarder = new PortForward(this.session.client.connection.config);
      const stream = (await forwarder.portForward(
        metadata.namespace,
        metadata.name,
        [PORT],
        socket,
        null,
        socket,
      )) as Channel;
      stream.on('close', () => socket.end());
      socket.on('close', () => stream.terminate()).resume();
      if (socket.destroyed) stream.terminate();
    } catch (error) {
      socket.destroy();
      this.onError(error);
    }
  }
}
