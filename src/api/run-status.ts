import * as z from 'zod';
import { rayStatus, torchStatus } from './distributed.js';
import { environmentStatus } from './environment.js';
import { conditions, count, observedGeneration, passthrough, text, time } from './fields.js';
import { metricsReaderStatus, metricsStatus, outputsStatus, progressStatus } from './metrics.js';
import { failedNeedStatus, needsStatus } from './needs.js';
import { history, recoveryStatus } from './recovery.js';
import type { RunSpec } from './run-spec.js';
import { buildStatus, sourceStatus } from './source.js';
import { storedLogsStatus, trackingStatus } from './tracking.js';
import { tensorboardStatus } from './viewer.js';

export const phase = z.enum(['Pending', 'Suspended', 'Running', 'Stopping', 'Succeeded', 'Failed', 'Cancelled']);

export const runStatus = z
  .object({
    observedGeneration,
    phase: phase.optional().describe('Where the run stands. Succeeded, Failed and Cancelled never change.'),
    reason: text('Why, in one word. An open set.'),
    message: text('Why, for people.'),
    jobName: text("The name of the current attempt's Job, once it exists."),
    jobUid: text('The UID of that Job.'),
    specDigest: text('A hash of the fields that the Job was made from, to tell an edit that the API server missed.'),
    image: text('The image that really ran, by digest.'),
    startTime: time('When a pod first ran.'),
    finishTime: time('When the run ended.'),
    runningSeconds: count('Time spent running before runningSince. Written only on transitions.'),
    runningSince: time('Since when a pod has been running, if one is.'),
    runningUntil: time('When a pod last stopped running.'),
    waitingSince: time('Since when startTimeout counts, while it does.'),
    attempts: count('How many attempts have begun.'),
    history,
    recovery: recoveryStatus.optional(),
    exitCode: z.int().optional().describe("The exit code of the container that decided the run's ending."),
    logTail: text('The last 4 KiB of its log, on any ending but success.'),
    progress: progressStatus.optional(),
    metrics: metricsStatus.optional(),
    metricsReader: metricsReaderStatus.optional(),
    outputs: outputsStatus.optional(),
    warnings: z
      .array(z.string())
      .optional()
      .describe('What was written and not applied, and troubles that do not stop the run.'),
    conditions: conditions.describe(
      "The Job's conditions; Finishing and Finished; Ready, Reconciling and Stalled; Tracked and LogsStored.",
    ),
    resolvedSpec: passthrough<RunSpec>(
      'The spec merged with its ProjectRunTemplate, kept against later edits.',
    ).optional(),
    inherited: z
      .object({
        uid: z.string().describe("The sweep's UID."),
        image: text('The image that the first run of the sweep ran.'),
      })
      .optional()
      .describe('Set if the run took its needs, source, environment, build and image from its sweep.'),
    needs: needsStatus.optional(),
    failedNeed: failedNeedStatus.optional(),
    source: sourceStatus.optional(),
    environment: environmentStatus.optional(),
    build: buildStatus.optional(),
    tracking: trackingStatus.optional(),
    storedLogs: storedLogsStatus.optional(),
    tensorboard: tensorboardStatus.optional(),
    ray: rayStatus.optional(),
    torch: torchStatus.optional(),
  })
  .describe('How the run stands, and why.');

export type RunStatus = z.infer<typeof runStatus>;
export type Phase = NonNullable<RunStatus['phase']>;
