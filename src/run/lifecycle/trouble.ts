import { InvalidSpec } from '../../api/invalid-spec.js';
import { hasStatus, messageOf } from '../../kube/errors.js';
import type { Finding } from '../diagnosis/finding.js';
import { whyRefused } from '../diagnosis/refusal.js';
import { oneLine } from '../diagnosis/text.js';
import type { Trouble } from '../situation.js';

/** Says what a failed write or check means for the run. Only a spec that can never work is fatal. */
export function explainTrouble({ error, action }: Trouble): Finding {
  const said = messageOf(error);
  if (error instanceof InvalidSpec) return { reason: 'InvalidSpec', message: said, fatal: true };
  if (!action) return { reason: 'Starting', message: `will try again: ${oneLine(said)}` };

  const failed = `cannot ${action.verb} the ${action.resource.kind}`;
  // A webhook or a policy may refuse with any code, and can change its mind.
  const refusal = action.verb === 'create' ? whyRefused(said) : undefined;
  if (refusal) return { reason: refusal.reason, message: `${failed}: ${refusal.message}` };
  if (action.verb === 'create' && hasStatus(error, 400, 413, 422)) {
    const fault = said.replace(/^.*? (is invalid|cannot be handled as an? \w+): (strict decoding error: )?/, '');
    return {
      reason: 'InvalidSpec',
      message: `the ${action.resource.kind} is not valid: ${oneLine(fault)}`,
      fatal: true,
    };
  }
  return { reason: 'Starting', message: `${failed}, will try again: ${oneLine(said)}` };
}
