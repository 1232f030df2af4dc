import * as z from 'zod';
// As `z.core.toDotPath` it would keep all of zod's locales in the bundle.
import { toDotPath } from 'zod/v4/core';
import { InvalidSpec } from '../../api/invalid-spec.js';

// Only the parts of a Job that we read or change. The API server checks the rest when the Job is created.

const strings = z.record(z.string(), z.string('must be a string: quote it')).optional();
const named = z.array(z.looseObject({ name: z.string() })).optional();
const metadata = z.looseObject({ labels: strings, annotations: strings }).optional();
const misplaced = (advice: string): z.ZodOptional<z.ZodNever> => z.never(advice).optional();

const misplacedContainers = misplaced('belongs under spec.template.spec, as in a Job');

const container = z.looseObject({
  name: z.string().optional(),
  image: z.string().optional(),
  command: z.array(z.string('must be a string: quote it')).optional(),
  args: z.array(z.string('must be a string: quote it')).optional(),
  env: z
    .array(z.looseObject({ name: z.string(), value: z.string('must be a string: quote it').optional() }))
    .optional(),
  envFrom: z.array(z.looseObject({})).optional(),
  volumeMounts: z.array(z.looseObject({ name: z.string(), mountPath: z.string() })).optional(),
  resources: z.looseObject({}).optional(),
});

const podSpec = z.looseObject({
  containers: z.array(container).optional(),
  initContainers: z.array(container).optional(),
  volumes: named,
  imagePullSecrets: named,
});

const jobTemplate = z.looseObject({
  apiVersion: z.literal('batch/v1', 'must be batch/v1').optional(),
  kind: z.literal('Job', 'must be Job').optional(),
  metadata,
  template: misplaced('belongs under spec, as in a Job'),
  spec: z
    .looseObject({
      containers: misplacedContainers,
      managedBy: misplaced('cannot be set: the Job controller must run the Job'),
      backoffLimit: z.int().min(0).optional(),
      ttlSecondsAfterFinished: z.int().min(0).optional(),
      parallelism: z.int().min(1, 'must be at least 1; to hold the run, set spec.suspend').optional(),
      template: z.looseObject({ metadata, spec: podSpec.optional(), containers: misplacedContainers }).optional(),
    })
    .optional(),
});

export type JobTemplate = z.infer<typeof jobTemplate>;

export function parseJobTemplate(template: unknown): JobTemplate {
  const { data, error } = jobTemplate.safeParse(template);
  if (data) return data;
  throw new InvalidSpec(describeIssue(error, ['spec', 'jobTemplate']));
}

/** The first thing wrong, after its path. */
export function describeIssue({ issues: [issue] }: z.ZodError, root: PropertyKey[]): string {
  const path = toDotPath([...root, ...(issue?.path ?? [])]);
  return `${path}: ${issue?.message.replace(/^Invalid input: /, '') ?? 'is not valid'}`;
}
