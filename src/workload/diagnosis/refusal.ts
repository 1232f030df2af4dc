import { InvalidSpec } from '../../api/values.js';
import type { ActionError } from '../../kube/actions.js';
import { hasStatus, messageOf } from '../../kube/errors.js';
import { oneLine, stableRuntimeText, withDetail, type WaitReason } from './messages.js';

/** Explains why the API server refused to create a pod, a Job or the like, if admission was the cause. */
export function whyRefused(message: string): WaitReason | undefined {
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
  // A lack of rights is worded as a refusal too, but concerns the operator and not the run.
  const byPlugin = forbidden !== undefined && !forbidden.startsWith('User "');
  if (!byWebhook && !byPolicy && !byPlugin) return undefined;
  return { reason: 'AdmissionDenied', message: oneLine(cause.replace(/^Internal error occurred: /, '')) };
}

/** Says what a failed write or check means for the run. Only a spec that can never work is fatal. */
export function explainError({ error, action }: ActionError): WaitReason {
  const said = error instanceof InvalidSpec ? error.message : stableRuntimeText(messageOf(error));
  if (error instanceof InvalidSpec) return { reason: 'InvalidSpec', message: said, fatal: true };
  if (!action) return { reason: 'Starting', message: `will try again: ${oneLine(said)}` };

  const failed = `cannot ${action.verb} the ${action.resource.kind}`;
  const isOurManifest = action.verb === 'create' || (action.verb === 'patch' && action.strict === true);
  // A webhook or a policy may refuse with any code, and can change its mind.
  const refusal = isOurManifest ? whyRefused(said) : undefined;
  if (refusal) return { reason: refusal.reason, message: `${failed}: ${refusal.message}` };
  if (isOurManifest && hasStatus(error, 400, 413, 422)) {
    // The refusal of a patch quotes the whole object before it comes to the fault.
    const fault = said.replace(/^.*strict decoding error: |^.*? (is invalid|cannot be handled as an? \w+): /s, '');
    return {
      reason: 'InvalidSpec',
      message: `the ${action.resource.kind} is not valid: ${oneLine(fault)}`,
      fatal: true,
    };
  }
  return { reason: 'Starting', message: `${failed}, will try again: ${oneLine(said)}` };
}
