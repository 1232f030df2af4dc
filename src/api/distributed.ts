import * as z from 'zod';
import type { Resources } from './container.js';
import { count, duration, MUTABLE, passthrough, text } from './fields.js';

export const torchSpec = z
  .strictObject({
    nodes: count('How many pods take part. Default: 1.', 1),
    processesPerNode: count('How many processes each pod runs. Default: 1.', 1),
  })
  .describe('Runs one pod per node, wired up for torchrun. Excludes retries.');

const workerGroup = z.strictObject({
  name: z
    .string()
    .max(20)
    .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/)
    .describe('The name of the group.'),
  replicas: count('How many workers to run.').meta(MUTABLE),
  minReplicas: count('The fewest workers.').meta(MUTABLE),
  maxReplicas: count('The most workers.').meta(MUTABLE),
  workersToDelete: z
    .array(z.string())
    .optional()
    .meta({ description: 'Pods to remove first.', ...MUTABLE }),
  resources: passthrough<Resources>('Requests and limits of each worker.').optional(),
  podTemplate: passthrough('Settings of the worker pods.').optional(),
});

export const raySpec = z
  .strictObject({
    autoscale: z.boolean().optional().describe("Lets Ray's autoscaler size the groups."),
    idleTimeout: duration('How long a worker may be idle before the autoscaler removes it.').optional(),
    workerGroups: z
      .array(workerGroup)
      .max(16)
      .optional()
      .meta({
        description: 'Groups of like workers.',
        'x-kubernetes-list-type': 'map',
        'x-kubernetes-list-map-keys': ['name'],
      }),
  })
  .describe('Runs the program as the driver of a Ray cluster of its own. Excludes torch.');

export const rayStatus = z.object({ address: text("The head's address.") }).describe('The Ray cluster.');

export type TorchSpec = z.infer<typeof torchSpec>;
export type RaySpec = z.infer<typeof raySpec>;
export const torchStatus = z.object({}).describe('The ranks.');
