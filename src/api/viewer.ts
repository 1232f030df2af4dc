import * as z from 'zod';
import { containerFields } from './container.js';
import { conditions, duration, observedGeneration, passthrough, text } from './fields.js';
import type { Stored } from './stored.js';

export const tensorboardSpec = z
  .strictObject({
    logdir: z
      .string()
      .min(1)
      .describe('pvc://claim/path, a URL that TensorBoard reads, or a path in the main container.'),
    expiresAfter: duration('When the viewer scales to zero. Default: 24h.').optional(),
  })
  .describe('Asks for a RunViewer.');

export const tensorboardStatus = z
  .object({ viewer: text('The name of the RunViewer.'), url: text('Its address in the cluster.') })
  .describe('The TensorBoard.');

export const viewerSpec = z
  .strictObject({
    logdir: z.string().min(1).describe('pvc://claim/path, or any URL that TensorBoard reads.'),
    image: text('An image with TensorBoard.'),
    ...containerFields,
    podTemplate: passthrough('Settings of the pod.').optional(),
    expiresAfter: duration('When to scale to zero.').optional(),
  })
  .describe('What to show.');

export const viewerStatus = z
  .object({
    observedGeneration,
    phase: text('Pending, Ready, Expired or Failed.'),
    reason: text('Why, in one word.'),
    message: text('Why, for people.'),
    url: text('The address in the cluster.'),
    serviceName: text('The name of the Service.'),
    conditions: conditions.describe('Ready, Reconciling and Stalled.'),
  })
  .describe('How the viewer stands.');

export type ViewerSpec = z.infer<typeof viewerSpec>;
export type ViewerStatus = z.infer<typeof viewerStatus>;
export interface RunViewer extends Stored {
  spec: ViewerSpec;
  status?: ViewerStatus;
}
