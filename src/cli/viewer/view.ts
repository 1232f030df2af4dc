import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { PortForward } from '@kubernetes/client-node/dist/portforward.js';
import { PORT } from '../../kinds/viewer/spec.js';
import { messageOf } from '../../kube/errors.js';
import type { Pod } from '../../kube/objects.js';
import { Watcher } from '../follow/watcher.js';
import { CliError, EXIT, say } from '../output.js';
import type { Session } from '../session.js';
import { FollowedViewer, viewerForLogdir, viewerForRun } from './viewer.js';

export interface ViewOptions {
  logdir?: string;
  port?: number;
  /** In milliseconds. */
  timeout: number;
}

/** Forwards a local port to a viewer until the program is interrupted. */
export async function view(session: Session, run: string | undefined, options: ViewOptions): Promise<void> {
  const watcher = new Watcher(session);
  const tunnel = new Tunnel(session, (error) => {
    // The library rejects with the WebSocket's event, which is no Error.
    const { message } = error as { message: string };
    if (message.endsWith(': 403'))
      watcher.close(new CliError('you may not forward ports here: ask for get and create on pods/portforward'));
    else say(`warning: cannot forward a connection: ${message}`);
  });
  try {
    const url = await tunnel.listen(options.port);
    const name = await (run === undefined
      ? viewerForLogdir(session, options.logdir ?? '')
      : viewerForRun(session, watcher, run, options));
    const viewer = await FollowedViewer.wake(session, watcher, name, options.timeout);
    let pod = await viewer.nextPod();
    tunnel.open(pod);
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(EXIT.succeeded));
    say(`TensorBoard ${name} is ready; Ctrl-C stops forwarding`);
    console.log(url);
    for (;;) {
      await viewer.lossOf(pod);
      tunnel.pause();
      pod = await viewer.nextPod();
      tunnel.open(pod);
      say(`reconnected to pod ${pod.metadata.name}`);
    }
  } finally {
    tunnel.close();
    watcher.close();
  }
}

/** Loopback only: TensorBoard has no login. */
const HOST = '127.0.0.1';

/** What we use of the library's WebSocket, whose types it does not install. */
interface Channel extends NodeJS.EventEmitter {
  terminate(): void;
}

/** A local port that leads to whichever pod is the viewer's now. */
class Tunnel {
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
