import { dirname, resolve, sep } from 'node:path';
import { parseAllDocuments, type ScalarTag } from 'yaml';
import * as z from 'zod';
import { KubeconfigError, messageOf } from './errors.js';

/** kubectl makes no difference between a field that is absent, null or empty. */
function optional<T extends z.ZodType>(schema: T): z.ZodOptional<z.ZodType<z.output<T> | undefined>> {
  return z.preprocess((value) => (value === null || value === '' ? undefined : value), schema.optional()).optional();
}

const text = optional(z.string());
const flag = optional(z.boolean());
const word = text.transform((value) => value ?? '');
const words = optional(z.array(word));

const cluster = z.object({
  server: text,
  'tls-server-name': text,
  'insecure-skip-tls-verify': flag,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'proxy-url': text,
  'disable-compression': flag,
  extensions: optional(z.array(z.object({ name: text, extension: z.unknown().optional() }))),
});

const exec = z.object({
  apiVersion: z.enum(['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1']),
  command: z.string().min(1),
  args: words,
  env: optional(z.array(z.object({ name: z.string().min(1), value: word }))),
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: optional(z.enum(['Never', 'IfAvailable', 'Always'])),
});

const user = z.object({
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  token: text,
  tokenFile: text,
  /** The library's spelling, which release 0.1.0 took. */
  'token-file': text,
  username: text,
  password: text,
  as: text,
  'as-uid': text,
  'as-groups': words,
  'as-user-extra': optional(z.record(z.string(), words)),
  'auth-provider': optional(z.object({ name: word, config: optional(z.record(z.string(), z.unknown())) })),
  exec: optional(exec),
});

const context = z.object({ cluster: text, user: text, namespace: text });

const entries = optional(z.array(z.looseObject({ name: word }).nullable()));
const content = z.object({ 'current-context': text, clusters: entries, users: entries, contexts: entries });

export type Cluster = z.output<typeof cluster>;
export type User = z.output<typeof user> & { definedIn?: { path: string; name: string } };
export type ExecConfig = z.output<typeof exec>;
export type Context = z.output<typeof context>;
export type KubeconfigFile = z.output<typeof content> & { path: string };

/** An entry is checked only when it is looked up, so that one for another cluster cannot get in the way. */
export function parseKubeconfig(path: string, source: string): KubeconfigFile {
  let value: unknown;
  try {
    value = parseYaml(source);
  } catch (error) {
    // The lines after the first quote the file, which holds secrets.
    const [reason = ''] = messageOf(error).split(/:?\n/);
    throw new KubeconfigError(`cannot read the kubeconfig ${path}: ${reason}`);
  }
  return { ...check(content, value, `cannot read the kubeconfig ${path}`), path };
}

const OLD_BOOLEANS: ScalarTag = {
  tag: 'tag:yaml.org,2002:bool',
  default: true,
  test: /^(?:[YyNn]|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$/,
  resolve: (value) => /^(?:y|on)/i.test(value),
};

/** As kubectl reads YAML. The whole of version 1.1 would also turn dates, and names such as `e2`, into other types. */
export function parseYaml(source: string): unknown {
  const options = { merge: true, uniqueKeys: false, customTags: [OLD_BOOLEANS], logLevel: 'error' as const };
  const [first] = parseAllDocuments(source, options);
  if (first?.errors[0]) throw first.errors[0];
  return first?.toJS({ maxAliasCount: 10_000 });
}

export function findContext(files: KubeconfigFile[], name: string): Context | undefined {
  return find(files, 'context', name, context)?.value;
}

export function findCluster(files: KubeconfigFile[], name: string): Cluster | undefined {
  const found = find(files, 'cluster', name, cluster);
  return found && { ...found.value, 'certificate-authority': found.locate(found.value['certificate-authority']) };
}

export function findUser(files: KubeconfigFile[], name: string): User | undefined {
  const found = find(files, 'user', name, user);
  if (!found) return undefined;
  const { value, locate, path } = found;
  // A bare name is looked for in PATH.
  const isPath = (command: string): boolean => command.includes('/') || command.includes(sep);
  const command = value.exec && isPath(value.exec.command) ? locate(value.exec.command) : undefined;
  return {
    ...value,
    ...(value['auth-provider'] && { definedIn: { path, name } }),
    'client-certificate': locate(value['client-certificate']),
    'client-key': locate(value['client-key']),
    tokenFile: locate(value.tokenFile) ?? (value.token ? undefined : value['token-file']),
    exec: value.exec && { ...value.exec, command: command ?? value.exec.command },
  };
}

/** The first file that has the name gives the whole entry, and the entry's paths are relative to that file. */
function find<T>(
  files: KubeconfigFile[],
  kind: 'cluster' | 'user' | 'context',
  name: string,
  schema: z.ZodType<T>,
): { value: T; path: string; locate: (path?: string) => string | undefined } | undefined {
  for (const file of files) {
    const [entry, twin] = file[`${kind}s`]?.filter((each) => each?.name === name) ?? [];
    if (!entry) continue;
    const where = `${kind} "${name}" in ${file.path}`;
    if (twin) throw new KubeconfigError(`${where} is defined twice; remove one`);
    return {
      value: check(schema, entry[kind], where),
      path: file.path,
      locate: (path) => path && resolve(dirname(file.path), path),
    };
  }
  return undefined;
}

function check<T>(schema: z.ZodType<T>, value: unknown, where: string): T {
  const result = schema.safeParse(value ?? {});
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new KubeconfigError([where, issue?.path.join('.'), issue?.message].filter(Boolean).join(': '));
}
