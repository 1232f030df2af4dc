import type { Finding } from './finding.js';
import { oneLine, withDetail } from './text.js';

/** Explains why the API server refused to create a pod, a Job or the like, if admission was the cause. */
export function whyRefused(message: string): Finding | undefined {
  // The name of a refused pod is new at each try.
  const [, forbidden] = /^\S+(?: "[^"]*")? is forbidden: (.*)/s.exec(message) ?? [];
  const cause = forbidden ?? message;

  // What the quota has in use is left out: it changes with every other pod in the namespace.
  const quota = /^exceeded quota: (\S+), requested: (\S+), used: \S+, limited: (\S+)/.exec(cause);
  if (quota) {
    const [, name = '', requested = '', limit = ''] = quota;
    return { reason: 'QuotaExceeded', message: `quota "${name}" has no room for ${requested}; its limit is ${limit}` };
  }
  if (/^(failed|status unknown for|insufficient) quota/.test(cause)) {
    return { reason: 'QuotaExceeded', message: oneLine(cause) };
  }

  const missing = /(?:serviceaccount|RuntimeClass) "[^"]*" not found|no PriorityClass with name \S+ was found/.exec(
    cause,
  );
  if (missing) return { reason: 'ConfigError', message: withDetail('the pod cannot be created', missing[0]) };

  const byWebhook = /admission webhook "[^"]*" denied|failed calling webhook/.test(cause);
  const byPolicy = cause.includes('ValidatingAdmissionPolicy');
  // A lack of rights is worded as a refusal too, but is the caller's trouble and not the run's.
  const byPlugin = forbidden !== undefined && !forbidden.startsWith('User "');
  if (!byWebhook && !byPolicy && !byPlugin) return undefined;
  return { reason: 'AdmissionDenied', message: oneLine(cause.replace(/^Internal error occurred: /, '')) };
}
