import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { ATTEMPT_LABEL } from '../../api/labels.js';
import type { RunStatus } from '../../api/run-status.js';
import type { KubeClient } from '../../kube/client.js';
import { hasStatus } from '../../kube/errors.js';
import type { Pod } from '../../kube/objects.js';
import { printable } from '../../workload/diagnosis/messages.js';
import { INDEX_ANNOTATION } from '../../workload/diagnosis/success.js';
import { mainNameOf } from '../../workload/pod.js';
import { CliError, say } from '../output.js';
import type { RestartLines } from './restarts.js';

const recentBytes = 16 * 1024;

/** Leaves a terminal the colours and line redrawing of progress bars, and nothing else that it would obey. */
export function stripUnsafeEscapes(latin1: string): string {
  return latin1.replace(/\xc2[\x80-\x9f]|(?![\b\t\n\r\x80-\x9f])\p{Cc}(?:\[[\d;]*[mAK])?/gu, (match) =>
    match.length > 2 && match.startsWith('\x1b') ? match : '',
  );
}

/** Writes the logs of a run's attempts to standard output, each once. */
export class LogPrinter {
  /** By pod, not by attempt: just after a restart, a request for one attempt can be answered with the next. */
  private readonly cursors = new Map<string, LogCursor>();
  private readonly begun = new Set<string>();
  private readonly finished = new Set<string>();
  private recent = '';

  private attempt = 0;

  constructor(
    private readonly client: KubeClient,
    readonly restarts: RestartLines,
  ) {}

  get hasRead(): boolean {
    return this.begun.size > 0;
  }

  unfinished(attempts: ContainerRun[]): ContainerRun[] {
    return attempts.filter(({ id }) => !this.finished.has(id));
  }

  skip({ id }: ContainerRun): void {
    this.finished.add(id);
  }

  /** Goes on from where it was. A stream can end early with no error, so only a read after the end finishes a log. */
  async print({ id, pod, container, previous, ended }: ContainerRun, following?: AbortSignal): Promise<void> {
    const cursor = this.cursors.get(pod.metadata.uid) ?? new LogCursor();
    const follow = following !== undefined && !ended;
    const query = { container, previous, follow, timestamps: true, sinceTime: cursor.time };
    try {
      const log = await this.client.logs(pod.metadata, {
        query,
        signal: following,
        timeoutMs: follow ? 300_000 : 60_000,
      });
      this.begin(id, pod);
      this.cursors.set(pod.metadata.uid, cursor);
      // The container may have restarted unseen, so that this is the next attempt's log. The cursor drops repeats.
      if (!previous && pod.spec.restartPolicy === 'OnFailure') {
        const options = { query: { ...query, previous: true, follow: false }, signal: following };
        const earlier = await this.client.logs(pod.metadata, options).catch(() => undefined);
        if (earlier) await this.copy(earlier, cursor);
      }
      await this.copy(log, cursor);
      if (!follow) this.finished.add(id);
    } catch (error) {
      // The pod is gone, or its container's log is.
      if (!hasStatus(error, 404) && !(ended && hasStatus(error, 400))) throw error;
      this.finished.add(id);
    }
  }

  /** Prints the tail that the operator kept, unless it has just been printed: it can be another pod's, or a build's. */
  printTail({ logTail = '' }: RunStatus): void {
    const tail = printable(logTail).trimEnd();
    const lastLine = tail.slice(tail.lastIndexOf('\n') + 1);
    if (printable(Buffer.from(this.recent, 'latin1').toString()).includes(lastLine)) return;
    say('--- the end of the log, as kept in the status ---');
    console.log(tail);
  }

  private begin(id: string, pod: Pod): void {
    if (this.begun.has(id)) return;
    const attempt = attemptOfPod(pod);
    // After a resume, or a retry within one Job.
    if (attempt === this.attempt) say(`--- starting again, in pod ${pod.metadata.name} ---`);
    this.restarts.tellBefore(attempt);
    this.attempt = attempt;
    this.begun.add(id);
  }

  private async copy(log: Readable, cursor: LogCursor): Promise<void> {
    for await (const text of cursor.newText(log.setEncoding('latin1'))) await this.write(text);
  }

  private async write(text: string): Promise<void> {
    this.recent = (this.recent + text).slice(-recentBytes);
    const { stdout } = process;
    if (!stdout.write(stdout.isTTY ? stripUnsafeEscapes(text) : text, 'latin1')) await once(stdout, 'drain');
  }
}

export interface LogChoice {
  rank?: number;
  container?: string;
}

/** One start of a container: in a new pod or, under `restartPolicy: OnFailure`, in place. */
export interface ContainerRun {
  id: string;
  pod: Pod;
  container: string;
  previous: boolean;
  ended: boolean;
}

/** The attempts that have a log, oldest first. */
export function containerRunsOf(pods: Iterable<Pod>, { rank = 0, container }: LogChoice): ContainerRun[] {
  // Times are in whole seconds. Of two pods made in one, the earlier attempt is the one that has ended.
  const order = ({ metadata, status }: Pod): string =>
    metadata.creationTimestamp + (status?.phase === 'Failed' ? '0' : '1');
  return [...pods]
    .filter((pod) => Number(pod.metadata.annotations?.[INDEX_ANNOTATION] ?? 0) === rank)
    .sort((a, b) => attemptOfPod(a) - attemptOfPod(b) || order(a).localeCompare(order(b)))
    .flatMap((pod) => containerRunsIn(pod, container ?? mainNameOf(pod)));
}

export function attemptOfPod({ metadata }: Pod): number {
  return Number(metadata.labels?.[ATTEMPT_LABEL] ?? 1);
}

function containerRunsIn(pod: Pod, container: string): ContainerRun[] {
  const names = [...(pod.spec.initContainers ?? []), ...pod.spec.containers].map(({ name }) => name);
  if (!names.includes(container)) {
    throw new CliError(`the run has no container ${JSON.stringify(container)}: it has ${names.join(', ')}`);
  }
  const { containerStatuses = [], initContainerStatuses = [] } = pod.status ?? {};
  const status = [...containerStatuses, ...initContainerStatuses].find(({ name }) => name === container);
  const { state, lastState, containerID } = status ?? {};
  const current = (state?.running ?? state?.terminated) ? containerID : undefined;
  const before = lastState?.terminated?.containerID;
  return [
    ...(before && before !== current ? [{ id: before, pod, container, previous: true, ended: true }] : []),
    ...(current ? [{ id: current, pod, container, previous: false, ended: !state?.running }] : []),
  ];
}

/**
 * Takes the timestamps off a log and remembers how far it has got, so that a stream that was cut can be opened again
 * with nothing lost and nothing twice. Text is Latin-1 here, which keeps every byte as it is.
 */
export class LogCursor {
  /** The timestamp of the last line that was passed on, and how much of that line. */
  time?: string;
  private length = 0;
  private catchingUp = false;
  /** The start of a line whose timestamp is not complete yet. */
  private head = '';
  /** How much of the current line to leave out; undefined until its timestamp is complete. */
  private skip?: number;

  async *newText(chunks: AsyncIterable<string> | Iterable<string>): AsyncGenerator<string> {
    [this.catchingUp, this.head, this.skip] = [this.time !== undefined, '', undefined];
    for await (const chunk of chunks) {
      const pieces = chunk.split(/(?<=\n)/).map((piece) => this.take(piece));
      yield pieces.join('');
    }
  }

  /** What is new in a line, or a part of one. */
  private take(piece: string): string {
    const endsLine = piece.endsWith('\n');
    let text = piece;
    if (this.skip === undefined) {
      this.head += piece;
      const space = this.head.indexOf(' ');
      if (space < 0 && !endsLine) return '';
      this.skip = this.beginLine(this.head.slice(0, Math.max(0, space)));
      [text, this.head] = [this.head.slice(space + 1), ''];
    }
    const fresh = text.slice(this.skip);
    this.length += fresh.length;
    this.skip = endsLine ? undefined : Math.max(0, this.skip - text.length);
    return fresh;
  }

  /** Returns how much of this line to leave out. */
  private beginLine(time: string): number {
    // A line with no timestamp is the kubelet's own, such as "unable to retrieve container logs".
    if (!/^\d{4}-/.test(time)) return Infinity;
    if (this.catchingUp && time < (this.time ?? '')) return Infinity;
    const resumes = this.catchingUp && time === this.time;
    this.catchingUp = false;
    if (!resumes) [this.time, this.length] = [time, 0];
    return this.length;
  }
}
