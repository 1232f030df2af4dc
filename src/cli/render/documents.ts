import { parseAllDocuments } from 'yaml';
import * as z from 'zod';
import { GROUP, projectRuns, runTemplates } from '../../api/kinds.js';
import { runSpec, templateSpec } from '../../api/run-spec.js';
import { offlineRuntime } from '../../controller/kind.js';
import { describeIssue } from '../../kinds/run/job-template.js';
import { messageOf } from '../../kube/errors.js';
import { allKinds } from '../../operator/kinds.js';
import { CliError } from '../output.js';
import { asKubectl } from '../yaml.js';

const metadata = z
  .looseObject({
    name: z
      .string()
      .max(253)
      .regex(/^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$/, 'takes lower-case letters, digits, - and .')
      .optional(),
    generateName: z.string().optional(),
    namespace: z.string().optional(),
    uid: z.string().optional(),
    labels: z.record(z.string(), z.string('must be a string: quote it')).optional(),
  })
  .refine(({ name, generateName }) => name ?? generateName, 'needs a name');

const apiVersion = z.literal(projectRuns.apiVersion, `must be ${projectRuns.apiVersion}`);
const runDocument = z.object({ apiVersion, metadata, spec: runSpec });
const templateDocument = z.object({ apiVersion, metadata, spec: templateSpec });

export type RunDocument = z.infer<typeof runDocument>;
export type TemplateDocument = z.infer<typeof templateDocument>;

interface Document {
  apiVersion?: unknown;
  kind?: unknown;
  metadata?: { name?: unknown };
  items?: unknown;
}

/** The runs and templates in a YAML or JSON file, read as kubectl and the API server would. Other kinds are passed over. */
export function readDocuments(text: string): { runs: RunDocument[]; templates: TemplateDocument[] } {
  const documents = parseAllDocuments(text, { version: '1.1', customTags: asKubectl }).flatMap((document) => {
    const [error] = document.errors;
    if (error) throw new CliError(`not valid YAML: ${error.message.split(/:?\n/)[0] ?? ''}`);
    try {
      return flatten(withoutNulls(document.toJS()));
    } catch (fault) {
      throw new CliError(`not valid YAML: ${messageOf(fault)}`);
    }
  });
  const kinds = allKinds(offlineRuntime).flatMap(({ definitions }) => definitions.map(({ resource }) => resource.kind));
  const unknown = documents.find(
    ({ apiVersion: group, kind }) => String(group).startsWith(GROUP) && !kinds.includes(String(kind)),
  );
  if (unknown) throw new CliError(`${GROUP} has no kind "${String(unknown.kind)}"; its kinds are ${kinds.join(', ')}`);

  const all = <T>(wanted: string, schema: z.ZodType<T>): T[] =>
    documents
      .filter(({ kind }) => kind === wanted)
      .map((document) => {
        const { data, error } = schema.safeParse(document);
        if (error)
          throw new CliError(`${wanted} ${JSON.stringify(document.metadata?.name ?? '')}: ${describeIssue(error, [])}`);
        return data;
      });
  return { runs: all(projectRuns.kind, runDocument), templates: all(runTemplates.kind, templateDocument) };
}

function flatten(value: unknown): Document[] {
  if (typeof value !== 'object' || value === null) return [];
  const { items } = value as Document;
  return Array.isArray(items) ? items.flatMap(flatten) : [value];
}

function withoutNulls(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value ?? {}, (_key, field: unknown) => field ?? undefined));
}
