import * as z from 'zod';
import { scalars } from './fields.js';

export const projectSpec = z
  .strictObject({
    mlproject: z
      .string()
      .max(256 * 1024)
      .optional()
      .describe('The text of the MLproject file. Default: read from source.'),
    entryPoint: z.string().min(1).optional().describe('The entry point to run. Default: main.'),
    parameters: scalars('Parameters of the entry point.').optional(),
  })
  .describe('An MLflow project to run. Excludes command and args.');
