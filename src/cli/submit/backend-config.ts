import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod';
import { parseReference } from '../../image/reference.js';
import { messageOf } from '../../kube/errors.js';
import { type JobManifest, mainContainerOf, type PodTemplate } from '../../run/draft.js';
import { CliError } from '../errors.js';
import { say } from '../follow/report.js';

export interface BackendConfig {
  context?: string;
  repository?: string;
  namespace?: string;
  jobTemplate?: Record<string, unknown>;
}

const text = z.string().nullish();
const configFile = z.object({ 'kube-context': text, 'kube-job-template-path': text, 'repository-uri': text });
const jobFile = z.looseObject({ metadata: z.looseObject({ namespace: z.string().optional() }).optional() });

/** Reads MLflow's `--backend-config`, a file or JSON text, and the Job template that it names. */
export function readBackendConfig(given: string | undefined): BackendConfig {
  if (given === undefined) return {};
  const inline = given.trimStart().startsWith('{');
  const where = inline ? '--backend-config' : given;
  const fields = decode(where, configFile.loose(), () => JSON.parse(inline ? given : readText(given)));
  for (const key of Object.keys(fields).filter((each) => !(each in configFile.shape))) {
    say(`warning: ${where}: "${key}" is ignored; the keys are ${Object.keys(configFile.shape).join(', ')}`);
  }
  const config = { context: fields['kube-context'] || undefined, repository: fields['repository-uri'] || undefined };
  const path = fields['kube-job-template-path'];
  if (!path) return config;

  // MLflow looks only in the working directory.
  const besideConfig = resolve(inline ? '.' : dirname(given), path);
  const file = !existsSync(path) && existsSync(besideConfig) ? besideConfig : path;
  // Without its nulls, the template means the same to client-side and server-side apply.
  const withoutNulls = (_key: unknown, value: unknown): unknown => value ?? undefined;
  const options = { version: '1.1', uniqueKeys: false, logLevel: 'error' } as const;
  const job = decode(file, jobFile, () => parse(readText(file), withoutNulls, options));
  // The namespace moves to the run, so that -n can overrule it.
  const namespace = job.metadata?.namespace;
  delete job.metadata?.namespace;
  return { ...config, namespace: namespace?.startsWith('{') ? undefined : namespace, jobTemplate: job };
}

/** The image of the template's main container, unless that is one of MLflow's placeholders. */
export function imageIn(job: BackendConfig['jobTemplate']): string | undefined {
  const pod = (job as Partial<JobManifest> | undefined)?.spec?.template as Partial<PodTemplate> | undefined;
  if (!Array.isArray(pod?.spec?.containers)) return undefined;
  const image = mainContainerOf({ ...pod, spec: pod.spec })?.image;
  return typeof image === 'string' && parseReference(image) ? image : undefined;
}

function readText(path: string): string {
  return new TextDecoder().decode(readFileSync(path));
}

function decode<T>(where: string, schema: z.ZodType<T>, read: () => unknown): T {
  try {
    return schema.parse(read());
  } catch (error) {
    const [issue] = error instanceof z.ZodError ? error.issues : [];
    const [cause] = issue ? [[...issue.path, issue.message].join(': ')] : messageOf(error).split(/:?\n/);
    throw new CliError(`cannot read ${where}: ${cause ?? ''}`);
  }
}
