import { InvalidSpec } from '../../api/invalid-spec.js';
import { hasStatus, messageOf } from '../../kube/errors.js';
import type { Finding } from '../diagnosis/finding.js';
import { whyRefused } from '../diagnosis/refusal.js';
import { oneLine, steadyRuntimeText } from '../diagnosis/text.js';
import type { Trouble } from '../situation.js';

/** Says what a failed write or check means for the run. Only a spec that can never work is fatal. */
export function explainTrouble({ error, action }: Trouble): Finding {
  const said = error instanceof InvalidSpec ? error.message : steadyRuntimeText(messageOf(error));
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
