import * as z from 'zod';
import { rules, scalars, text } from './fields.js';

export const trackingSpec = z
  .strictObject({
    experiment: text('The name of the experiment. It is created if need be.'),
    experimentId: text('The ID of an existing experiment.'),
    runName: text('The name of the MLflow run. Default: the name of the ProjectRun.'),
    parentRunId: text('The MLflow run to nest this one under.'),
    tags: scalars('Tags of the MLflow run.').optional(),
    logParameters: z.boolean().optional().describe("Whether to log the project's parameters. Default: true."),
  })
  .meta({
    description: "Records the run in the operator's MLflow server. {} is enough.",
    ...rules({
      rule: '!(has(self.experiment) && has(self.experimentId))',
      message: 'set experiment or experimentId, not both',
    }),
  });

export const trackingStatus = z
  .object({
    runId: text('The ID of the MLflow run.'),
    experimentId: text('The ID of its experiment.'),
    url: text('Its page.'),
  })
  .describe('The MLflow run.');

export type TrackingSpec = z.infer<typeof trackingSpec>;
