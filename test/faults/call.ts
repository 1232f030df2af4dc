/** A request to the API server, in Kubernetes' own terms. */
export interface Call {
  verb: 'get' | 'list' | 'watch' | 'dryRun' | 'create' | 'update' | 'patch' | 'delete' | 'deletecollection';
  /** The plural, with its subresource: `jobs`, `projectruns/status`. */
  resource: string;
  namespace?: string;
  name?: string;
  token?: string;
  body: string;
}

const objectPath = /^\/(?:api|apis\/[^/]+)\/[^/]+(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?(\/.+)?$/;

function verbOf(method: string, named: boolean, query: URLSearchParams): Call['verb'] {
  if (query.has('dryRun')) return 'dryRun';
  if (method === 'POST') return 'create';
  if (method === 'PUT') return 'update';
  if (method === 'PATCH') return 'patch';
  if (method === 'DELETE') return named ? 'delete' : 'deletecollection';
  if (query.has('watch')) return 'watch';
  return named ? 'get' : 'list';
}

export function parseCall(method: string, url: string, authorization: string | undefined, body: string): Call {
  const { pathname, searchParams } = new URL(url, 'https://proxy');
  const [, namespace, plural = pathname, name, subresource = ''] = objectPath.exec(pathname) ?? [];
  return {
    verb: verbOf(method, name !== undefined, searchParams),
    resource: plural + subresource,
    namespace,
    name,
    token: authorization?.replace('Bearer ', ''),
    body,
  };
}

export type Matcher = (call: Call) => boolean;

export const isWrite: Matcher = ({ verb }) => !['get', 'list', 'watch', 'dryRun'].includes(verb);

/** Matches a verb on a resource, and optionally only where the body holds `text`. */
export function calls(verb: Call['verb'] | 'write', resource: string, text = ''): Matcher {
  return (call) =>
    (verb === 'write' ? isWrite(call) : call.verb === verb) && call.resource === resource && call.body.includes(text);
}

/** What a write is for, whichever run it is for: `create jobs main`, `update projectruns/status Stopping`. */
export function kindOfWrite({ verb, resource, body }: Call) {
  const ofOthers = verb === 'create' ? /"projectrun\.dev\/role":"(\w+)"/ : /(finalizers|suspend|ownerReferences)/;
  // A schedule has no phase of its own.
  if (resource === 'runschedules/status')
    return [verb, resource, /"starting":/.test(body) && 'starting'].filter(Boolean).join(' ');
  const detail = (resource.endsWith('/status') ? /"phase":"(\w+)"/ : ofOthers).exec(body)?.[1];
  return [verb, resource, detail].filter(Boolean).join(' ');
}

/** Matches the first call with each key, and remembers the keys. */
export function firstOfEach(keyOf: (call: Call) => string | false) {
  const seen = new Set<string>();
  const matches: Matcher = (call) => {
    const key = keyOf(call);
    return key !== false && !seen.has(key) && Boolean(seen.add(key));
  };
  return { seen, matches };
}
