import { Writable } from 'node:stream';
import type { V1Status } from '@kubernetes/client-node';
import { WebSocketHandler } from '@kubernetes/client-node/dist/web-socket-handler.js';
import type { Connection } from './connection.js';
import { ConnectionError } from './errors.js';
import type { Json, Ref } from './objects.js';
import { pathOf, pods } from './resources.js';
import { keepReadingAfterFailedWrite, openWebSocket, type Channel } from './websocket.js';

// The library's Exec reads all input into memory, and before Kubernetes 1.30 hangs up at its end, which loses the
// output. So this uses the WebSocket beneath it.

const { StdinStream, StdoutStream, StderrStream, StatusStream, ResizeStream, CloseStream } = WebSocketHandler;

/** A node can drop the end of the output when the command exits, so a slow reader must not hold it up. */
const READ_AHEAD_BYTES = 256 * 2 ** 20;
const PING_MS = 5_000;
const UNANSWERED_PINGS = 6;
/** So much input fits in a pipe, even if the command never reads it. */
const PIPE_BYTES = 64 * 1024;

export interface ExecRequest {
  pod: Ref;
  container: string;
  command: string[];
  /** In a terminal, all output goes to `stdout`. */
  tty: boolean;
  stdout: Writable;
  stderr: Writable;
}

/** The node gave no exit status: it could not start the command, or lost sight of it. */
export class ExecError extends Error {}

/** A command that runs in a container. */
export class RemoteCommand {
  /** The exit status. Rejects with `ConnectionError` or `ExecError` when none came. */
  readonly exited: Promise<number>;
  readonly stdin = new Writable({
    write: (chunk: Buffer, _, done) => {
      this.sentBytes += chunk.length;
      this.send(StdinStream, chunk, done);
    },
    final: (done) => (this.canEndInput ? this.send(CloseStream, Buffer.of(StdinStream), done) : done()),
  });
  private channel?: Channel;
  private sentBytes = 0;
  private silentTicks = 0;
  private settle!: { resolve: (status: number) => void; reject: (error: Error) => void };

  private constructor(private readonly request: ExecRequest) {
    this.exited = new Promise((resolve, reject) => (this.settle = { resolve, reject }));
    // It can fail before `start` has returned.
    this.exited.catch(() => undefined);
  }

  static async start(connection: Connection, request: ExecRequest): Promise<RemoteCommand> {
    const { pod, container, command, tty } = request;
    const query = { container, stdin: true, stdout: true, stderr: !tty, tty };
    const words = new URLSearchParams(command.map((word): [string, string] => ['command', word]));
    const path = `${pathOf(pods, { ...pod, subresource: 'exec' }, query)}&${words.toString()}`;
    const remote = new RemoteCommand(request);
    const receive = (stream: number, data: Buffer): boolean => {
      remote.receive(stream, data);
      return true;
    };
    remote.attach(
      await openWebSocket(
        connection,
        (config) => new WebSocketHandler(config).connect(path, null, receive) as Promise<Channel>,
      ),
    );
    return remote;
  }

  /** False before Kubernetes 1.30, where the command is not told that `stdin` has ended. */
  get canEndInput(): boolean {
    return WebSocketHandler.supportsClose(this.channel?.protocol ?? '');
  }

  resize(columns: number, rows: number): void {
    this.send(ResizeStream, Buffer.from(JSON.stringify({ Width: columns, Height: rows })));
  }

  private attach(channel: Channel): void {
    this.channel = channel;
    keepReadingAfterFailedWrite(channel);
    const timer = setInterval(() => this.checkAlive(channel), PING_MS);
    channel.on('pong', () => (this.silentTicks = 0));
    channel.on('close', () => this.settle.reject(new ConnectionError('the connection was closed')));
    const hangUp = (): void => {
      clearInterval(timer);
      channel.terminate();
    };
    this.exited.then(hangUp, hangUp);
  }

  /** Pings also keep a load balancer from closing a quiet connection. */
  private checkAlive(channel: Channel): void {
    // A server that has closed answers a ping with a reset, which drops the output that is still on its way.
    if (channel.isPaused || this.silentTicks++ === 0) return;
    channel.ping();
    // A ping waits behind input that the command has not read. Then only TCP can tell that the server is gone.
    if (this.silentTicks > UNANSWERED_PINGS && this.sentBytes <= PIPE_BYTES)
      this.settle.reject(new ConnectionError(`no answer for ${(UNANSWERED_PINGS * PING_MS) / 1000} s`));
  }

  private send(stream: number, data: Buffer, done?: () => void): void {
    // If it fails the connection closes, and `exited` tells of that.
    this.channel?.send(Buffer.concat([Buffer.of(stream), data]), () => done?.());
  }

  private receive(stream: number, data: Buffer): void {
    this.silentTicks = 0;
    if (data.length === 0) return;
    if (stream === StdoutStream) this.write(this.request.stdout, data);
    else if (stream === StderrStream) this.write(this.request.stderr, data);
    else if (stream === StatusStream) this.finish(data.toString());
  }

  private write(output: Writable, data: Buffer): void {
    output.write(data);
    if (output.writableLength < READ_AHEAD_BYTES || this.channel?.isPaused) return;
    this.channel?.pause();
    output.once('drain', () => this.channel?.resume());
  }

  private finish(text: string): void {
    const { status, details, message = text } = statusIn(text);
    const code = status === 'Success' ? '0' : details?.causes?.find(({ reason }) => reason === 'ExitCode')?.message;
    if (code !== undefined && /^\d+$/.test(code)) this.settle.resolve(Number(code));
    else this.settle.reject(new ExecError(message));
  }
}

function statusIn(text: string): Json<V1Status> {
  try {
    return { ...(JSON.parse(text) as object) };
  } catch {
    return {};
  }
}
