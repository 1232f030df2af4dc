import { childName } from '../../controller/children.js';
import type { KubeObject, Pod } from '../../kube/objects.js';
import { oneLine } from '../../workload/diagnosis/messages.js';
import { attemptOfPod, orderOfPod, rankOfPod } from '../../workload/logs/pods.js';
import { MlflowClient } from '../tracking/client.js';
import { TrackingProblem } from '../tracking/problem.js';
import type { Transport } from '../tracking/transport.js';

/** Which pod printed a log. */
export interface LogOrigin {
  attempt: number;
  rank: number;
  /** As `orderOfPod` gives it. */
  pod: string;
}

/** MLflow cannot append to a file, so a long log is several. Joined, they are the log as the kubelet gives it, with timestamps. */
export interface LogPart extends LogOrigin {
  part: number;
  bytes: number;
}

const ARTIFACTS = 'mlflow-artifacts/artifacts';

export function originOf(pod: Pod): LogOrigin {
  return { attempt: attemptOfPod(pod), rank: rankOfPod(pod), pod: orderOfPod(pod) };
}

/** No file can be stored with this MLflow run, now or later. */
export class NoArtifacts extends Error {}

/** The logs of one run among the artifacts of its MLflow run. It asks the tracking server alone, whatever address that names. */
export class LogFiles {
  private folder?: string;

  constructor(
    private readonly transport: Transport,
    private readonly runId: string,
    private readonly run: KubeObject,
  ) {}

  /** In the order in which they were printed. */
  async list(): Promise<LogPart[]> {
    const query = new URLSearchParams({ path: await this.findFolder() }).toString();
    const { files = [] } = await this.transport.json<{ files?: { path: string; file_size?: number | string }[] }>(
      'GET',
      `${ARTIFACTS}?${query}`,
    );
    const parts = files.flatMap(({ path, file_size: bytes = 0 }) => {
      const [, attempt, rank, pod, part] = /^attempt-(\d+)\.rank-(\d+)\.([\w-]+)\.part-(\d+)\.log$/.exec(path) ?? [];
      return pod
        ? [{ attempt: Number(attempt), rank: Number(rank), pod, part: Number(part), bytes: Number(bytes) }]
        : [];
    });
    return parts.sort((a, b) => Number(a.pod > b.pod) - Number(a.pod < b.pod) || a.part - b.part);
  }

  async read(origin: LogOrigin, part: number): Promise<Buffer> {
    return this.transport.download(await this.routeOf(origin, part));
  }

  async write(origin: LogOrigin, part: number, bytes: Buffer): Promise<void> {
    await this.transport.json('PUT', await this.routeOf(origin, part), bytes);
  }

  private async routeOf({ attempt, rank, pod }: LogOrigin, part: number): Promise<string> {
    const name = `attempt-${attempt}.rank-${rank}.${pod}.part-${String(part).padStart(4, '0')}.log`;
    const segments = [...(await this.findFolder()).split('/'), name];
    return `${ARTIFACTS}/${segments.map(encodeURIComponent).join('/')}`;
  }

  private async findFolder(): Promise<string> {
    if (this.folder !== undefined) return this.folder;
    const found = await new MlflowClient(this.transport).run(this.runId);
    if (!found)
      throw new TrackingProblem(
        'RunNotFound',
        `MLflow at ${this.transport.connection.url} has no run ${this.runId}`,
        undefined,
        true,
      );
    const uri = found.info.artifact_uri ?? '';
    const served = [
      'mlflow-artifacts:///',
      'mlflow-artifacts:/',
      `${this.transport.connection.url}/api/2.0/${ARTIFACTS}/`,
    ];
    const root = uri.slice(served.find((prefix) => uri.startsWith(prefix))?.length ?? Infinity);
    if (root === '' || root.startsWith('/') || root.split('/').includes('..')) {
      // The rest of the address may hold a password.
      const [scheme = 'file:'] = /^[\w+.-]+:/.exec(uri) ?? [];
      throw new NoArtifacts(
        `the run's artifacts are at a ${oneLine(scheme)} address, which the tracking server does not serve: use an experiment that was made on a server with --serve-artifacts`,
      );
    }
    // An MLflow run can be adopted more than once.
    return (this.folder = `${root.replace(/\/$/, '')}/logs/${childName(this.run)}`);
  }
}
