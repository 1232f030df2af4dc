import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod';
import { draftJob } from '../../kinds/run/job.js';
import { emptyCache } from '../../kube/cache.js';
import { messageOf } from '../../kube/errors.js';
import { CliError, say } from '../output.js';
import { asKubectl } from '../yaml.js';

export interface BackendConfig {
  context?: string;
  repository?: string;
  namespace?: string;
  jobTemplate?: Record<string, unknown>;
  /** The image in the Job template, if it has a real one. */
  image?: string;
}

const text = z.string().nullish();
const configFile = z.object({ 'kube-context': text, 'kube-job-template-path': text, 'repository-uri': text });
const jobFile = z.looseObject({ metadata: z.looseObject({ namespace: z.string().optional() }).optional() });

/** Reads MLflow's `--backend-config`, a file or JSON text, and the Job template that it names. */
export function readBackendConfig(given: string | undefined): BackendConfig {
  if (given === undefined) return {};
  const inline = given.trimStart().startsWith('{');
  const where = inline ? '--backend-config' : given;
  if (!inline && /\.ya?ml$/i.test(given)) {
    throw new CliError(
      `--backend-config takes JSON; for a Job template, give '{"kube-job-template-path": "${given}"}'`,
    );
  }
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
  const options = { version: '1.1', customTags: asKubectl, uniqueKeys: false, logLevel: 'error' } as const;
  const job = decode(file, jobFile, () => parse(readText(file), withoutNulls, options));
  // The namespace moves to the run, so that -n can overrule it.
  const namespace = job.metadata?.namespace;
  delete job.metadata?.namespace;
  return {
    ...config,
    namespace: namespace?.startsWith('{') ? undefined : namespace,
    jobTemplate: job,
    image: imageIn(job),
  };
}

/** The image of the template's main container, unless that is a placeholder. Throws `InvalidSpec` as the operator would. */
function imageIn(jobTemplate: BackendConfig['jobTemplate']): string | undefined {
  const metadata = { name: 'run', namespace: 'default', uid: '', resourceVersion: '', creationTimestamp: '' };
  const spec = { jobTemplate, project: {} };
  return draftJob({ run: { metadata, spec }, spec, status: {}, cache: emptyCache }, []).main.image;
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
