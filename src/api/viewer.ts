import * as z from 'zod';
import { conditions, containerFields, duration, observedGeneration, passthrough, text } from './fields.js';

export const tensorboardSpec = z
  .strictObject({
    logdir: z
      .string()
      .min(1)
      .max(4096)
      .describe(
        'pvc://claim/path, a URL that TensorBoard reads, or a path in the main container that lies on a claim.',
      ),
    expiresAfter: duration('How long the viewer stays up after it was made or last woken. Default: 24h.').optional(),
  })
  .describe('Asks for a TensorBoard. Runs that ask for the same one share a RunViewer.');

export const tensorboardStatus = z
  .object({ viewer: text('The name of the RunViewer.'), url: text('Its address in the cluster.') })
  .describe('The TensorBoard.');

export const viewerSpec = z
  .strictObject({
    logdir: z
      .string()
      .min(1)
      .max(4096)
      .describe('pvc://claim/path, any URL that TensorBoard reads, or a path on a volume of podTemplate.'),
    image: text("An image with tensorboard on its PATH. Default: the operator's --tensorboard-image."),
    ...containerFields,
    podTemplate: passthrough(
      "Laid over the viewer's pod template. TensorBoard's container is named tensorboard, or main if you list one.",
    ).optional(),
    expiresAfter: duration(
      'Scales to zero this long after creation or the annotation projectrun.dev/woken-at, whichever is later. Default: never.',
    ).optional(),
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
