import type { ProjectRun } from '../../api/kinds.js';
import { LogFiles, type LogPart } from '../../features/stored-logs/files.js';
import { TrackingProblem } from '../../features/tracking/problem.js';
import { trackingSettings } from '../../features/tracking/settings.js';
import { Transport } from '../../features/tracking/transport.js';

/** What MLflow has of one pod's log. */
export interface StoredLog {
  /** As `orderOfPod` gives it. */
  pod: string;
  attempt: number;
  /** With timestamps, as Latin-1. */
  chunks(): AsyncIterable<string>;
}

/** The logs that `tracking.logs` has stored of a rank, oldest first. Throws if MLflow cannot be asked. */
export async function findStoredLogs(run: ProjectRun, rank: number, env = process.env): Promise<StoredLog[]> {
  const { runId, url = '' } = run.status?.tracking ?? {};
  if (runId === undefined) return [];
  const listIn = async (variables: NodeJS.ProcessEnv): Promise<StoredLog[]> => {
    const settings = trackingSettings({}, { MLFLOW_HTTP_REQUEST_TIMEOUT: '10', ...variables });
    if (!settings) return [];
    const files = new LogFiles(new Transport(settings.connection, () => true), runId, run);
    return byPod(
      (await files.list()).filter((part) => part.rank === rank),
      files,
    );
  };
  // The shell's credentials go to the shell's server alone.
  const inStatus = (): Promise<StoredLog[]> => listIn({ MLFLOW_TRACKING_URI: url.split('/#/')[0] });
  if (!/^https?:/i.test(env.MLFLOW_TRACKING_URI ?? '')) return inStatus();
  return listIn(env).catch((error: unknown) => {
    if (error instanceof TrackingProblem && error.reason === 'RunNotFound') return inStatus();
    throw error;
  });
}

function byPod(parts: LogPart[], files: LogFiles): StoredLog[] {
  const firsts = parts.filter(({ pod }, index) => pod !== parts[index - 1]?.pod);
  return firsts.map(({ pod, attempt }) => ({
    pod,
    attempt,
    async *chunks() {
      for (const each of parts) if (each.pod === pod) yield (await files.read(each, each.part)).toString('latin1');
    },
  }));
}
