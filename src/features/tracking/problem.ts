import { ConnectionError } from '../../kube/errors.js';
import { oneLine } from '../../workload/diagnosis/messages.js';

/** The reasons of a false `Tracked` condition that come from MLflow. */
type ProblemReason =
  | 'Unreachable'
  | 'CertificateRejected'
  | 'HostNotAllowed'
  | 'Unauthorized'
  | 'Forbidden'
  | 'ExperimentDeleted'
  | 'ExperimentNotFound'
  | 'RunNotFound'
  | 'RunDeleted'
  | 'ValuesRefused'
  | 'Refused';

/** Why MLflow does not have a run's state. The message goes into status, so the same cause must give the same text. */
export class TrackingProblem extends Error {
  constructor(
    readonly reason: ProblemReason,
    message: string,
    /** MLflow's `error_code`, when the reply had one. */
    readonly code?: string,
    /** Whether MLflow, or a proxy before it, objects to the request itself, so that waiting would not help. */
    readonly isRefusal = false,
  ) {
    super(message);
  }
}

/** Whether a problem, or the condition that reports it, leaves MLflow with the run's status all the same. */
export function lacksOnlyValues(problem: { reason?: string } | undefined): boolean {
  return problem?.reason === 'ValuesRefused';
}

export interface Reply {
  status: number;
  text: string;
  json: unknown;
}

/** Explains a reply that is not the JSON of a success. */
export function problemWithReply(url: string, { status, text, json }: Reply): TrackingProblem {
  const { error_code: code, message } = (json ?? {}) as { error_code?: string; message?: unknown };
  const isPassing = status >= 500 || status === 429 || status === 408;
  const problem = (reason: ProblemReason, what: string): TrackingProblem =>
    new TrackingProblem(reason, `MLflow at ${url} ${what}`, code, status >= 400 && !isPassing);

  if (status === 403 && text.includes('Invalid Host header')) {
    const { host } = new URL(url);
    return problem('HostNotAllowed', `refuses the host name: add ${host} to the server's --allowed-hosts`);
  }
  if (status === 401) {
    return problem(
      'Unauthorized',
      "does not accept the operator's credentials: check its MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN",
    );
  }
  if (status === 403) {
    return problem('Forbidden', "denies the operator's account: give it permission to edit the experiment");
  }
  if (isPassing) {
    return problem('Unreachable', `answers HTTP ${status}: check the server and its database`);
  }
  if (code !== undefined && typeof message === 'string') {
    return problem('Refused', `refused a request: ${oneLine(message)}`);
  }
  return problem(
    'Unreachable',
    `answers HTTP ${status}, but not as MLflow's API does: check the tracking URI's scheme and path, and any login page in front of it`,
  );
}

/** Explains a request that got no reply. */
export function problemWithConnection(url: string, error: unknown): TrackingProblem {
  const cause = (error instanceof ConnectionError ? error.cause : error) as NodeJS.ErrnoException;
  // That is undici's code for a connection that the other side closed.
  const code = cause.code === 'UND_ERR_SOCKET' ? 'ECONNRESET' : (cause.code ?? cause.name);
  if (/CERT|UNABLE_TO_VERIFY|UNKNOWN_CA|OSSL/.test(code)) {
    return new TrackingProblem(
      'CertificateRejected',
      `TLS with MLflow at ${url} failed (${code}): check the operator's MLFLOW_TRACKING_SERVER_CERT_PATH and MLFLOW_TRACKING_CLIENT_CERT_PATH`,
    );
  }
  return new TrackingProblem('Unreachable', `cannot reach MLflow at ${url} (${code}): check that the server is up`);
}
