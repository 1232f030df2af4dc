import * as z from 'zod';
import { passthrough, text } from './fields.js';

export interface Resources {
  requests?: Record<string, string | number>;
  limits?: Record<string, string | number>;
}

/** The container fields that runs and viewers both take. */
export const containerFields = {
  env: z
    .array(
      z.strictObject({
        name: z.string().min(1).describe('The name of the variable.'),
        value: text('Its value. $(VAR) expands; write $$(VAR) to keep it.'),
        valueFrom: passthrough('Where the value comes from, as on any container.').optional(),
      }),
    )
    .optional()
    .describe('Environment variables of the main container. They merge by name with those of the template, and win.'),
  envFrom: z
    .array(passthrough('A configMapRef or secretRef, as on any container.'))
    .optional()
    .describe('ConfigMaps and Secrets whose keys become environment variables of the main container.'),
  // Not a typed map: a CRD's integer-or-string would refuse `cpu: 0.5`.
  resources: passthrough<Resources>('Requests and limits of the main container, as on any container.').optional(),
};
