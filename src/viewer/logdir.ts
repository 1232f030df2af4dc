import { posix } from 'node:path';
import { InvalidSpec } from '../api/invalid-spec.js';
import type { Container } from '../kube/objects.js';
import { oneLine } from '../run/diagnosis/text.js';

export type Logdir =
  { kind: 'claim'; claim: string; path: string } | { kind: 'url'; url: string } | { kind: 'path'; path: string };

type Mount = NonNullable<Container['volumeMounts']>[number];

export function parseLogdir(logdir: string): Logdir {
  const [, scheme, rest = ''] = /^([a-z][a-z0-9+.-]*):\/\/(.*)$/is.exec(logdir.trim()) ?? [];
  if (!scheme) return { kind: 'path', path: logdir.trim() };
  if (scheme.toLowerCase() === 'file') return { kind: 'path', path: rest };
  if (scheme.toLowerCase() !== 'pvc') {
    return { kind: 'url', url: `${scheme.toLowerCase()}://${rest.replace(/(?<!\/)\/+$/, '')}` };
  }
  const [claim = '', ...segments] = rest.split('/');
  if (!/^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$/.test(claim)) {
    throw badLogdir(logdir, 'does not name a claim: write pvc://claim/path');
  }
  if (segments.includes('..')) throw badLogdir(logdir, 'must stay within its claim: take out the ".."');
  return { kind: 'claim', claim, path: segments.filter((segment) => segment !== '' && segment !== '.').join('/') };
}

/** One spelling for each place, so that `pvc://a/b/` and `pvc://a/b` share a viewer. */
export function formatLogdir(logdir: Logdir): string {
  if (logdir.kind === 'claim') return `pvc://${logdir.claim}${logdir.path && `/${logdir.path}`}`;
  return logdir.kind === 'url' ? logdir.url : logdir.path;
}

export function badLogdir(logdir: string, trouble: string): InvalidSpec {
  return new InvalidSpec(`logdir "${oneLine(logdir)}" ${trouble}`);
}

/** The innermost mount that an absolute path lies on, and the rest of the path. */
export function mountUnder(path: string, container: Container): { mount: Mount; within: string } | undefined {
  if (!posix.isAbsolute(path)) return undefined;
  return (container.volumeMounts ?? [])
    .map((mount) => ({ mount, within: posix.relative(posix.resolve('/', mount.mountPath), path) }))
    .filter(({ within }) => within.split('/')[0] !== '..')
    .sort((a, b) => a.within.length - b.within.length)[0];
}
