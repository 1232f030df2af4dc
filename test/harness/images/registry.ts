import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import { REGISTRY } from '../addresses.js';
import { sha256 } from '../digest.js';

const MANIFEST = 'application/vnd.docker.distribution.manifest.v2+json';
export const ARCHITECTURE: string = process.arch === 'x64' ? 'amd64' : process.arch;
const url = (repository: string, path: string) => `http://${REGISTRY}/v2/${repository}/${path}`;

/** The same files always give the same layer, so images share it. */
export async function layerOf(dir: string) {
  const reproducible = ['--sort=name', '--mtime=@0', '--owner=0', '--group=0', '--numeric-owner'];
  const { stdout: tar } = await execa('tar', [...reproducible, '-C', dir, '-c', '.'], {
    encoding: 'buffer',
    maxBuffer: Infinity,
  });
  return { diffId: `sha256:${sha256(tar)}`, blob: gzipSync(tar, { level: 1 }) };
}
export type Layer = Awaited<ReturnType<typeof layerOf>>;

async function send(target: string | URL, init: RequestInit) {
  const response = await fetch(target, init);
  const text = await response.text();
  if (!response.ok) throw new Error(`${init.method} ${String(target)}: ${response.status} ${text}`);
  return response;
}

async function upload(repository: string, mediaType: string, blob: Buffer) {
  const digest = `sha256:${sha256(blob)}`;
  const started = await send(url(repository, 'blobs/uploads/'), { method: 'POST' });
  const target = new URL(started.headers.get('location')!);
  target.searchParams.set('digest', digest);
  await send(target, { method: 'PUT', body: blob });
  return { mediaType, digest, size: blob.length };
}

/** `busybox:1.37` is `library/busybox` with the tag `1.37`; any registry's name is dropped. */
function locate(ref: string) {
  const [, host, path, tag = 'latest'] = /^(?:([^/]*[.:][^/]*)\/)?([^:]+)(?::(.+))?$/.exec(ref)!;
  const official = (host ?? 'docker.io') === 'docker.io' && !path!.includes('/');
  return { repository: official ? `library/${path}` : path!, tag };
}

/** Puts an image into the open registry, with no engine. */
export async function pushImage(ref: string, layers: Layer[], config: object, architecture = ARCHITECTURE) {
  const { repository, tag } = locate(ref);
  const image = {
    architecture,
    os: 'linux',
    config,
    rootfs: { type: 'layers', diff_ids: layers.map((layer) => layer.diffId) },
    history: layers.map(() => ({ created_by: 'test harness' })),
  };
  const manifest = {
    schemaVersion: 2,
    mediaType: MANIFEST,
    config: await upload(
      repository,
      'application/vnd.docker.container.image.v1+json',
      Buffer.from(JSON.stringify(image)),
    ),
    layers: await Promise.all(
      layers.map((layer) => upload(repository, 'application/vnd.docker.image.rootfs.diff.tar.gzip', layer.blob)),
    ),
  };
  const headers = { 'content-type': MANIFEST };
  const body = JSON.stringify(manifest);
  await send(url(repository, `manifests/${tag}`), { method: 'PUT', headers, body });
  return {
    mediaType: MANIFEST,
    digest: `sha256:${sha256(body)}`,
    size: body.length,
    platform: { os: 'linux', architecture },
  };
}

/** The same files under several architectures' names. */
export async function pushForArchitectures(ref: string, layers: Layer[], config: object, architectures: string[]) {
  const { repository, tag } = locate(ref);
  const mediaType = 'application/vnd.docker.distribution.manifest.list.v2+json';
  const manifests = await Promise.all(architectures.map((each) => pushImage(`${ref}-${each}`, layers, config, each)));
  const body = JSON.stringify({ schemaVersion: 2, mediaType, manifests });
  await send(url(repository, `manifests/${tag}`), { method: 'PUT', headers: { 'content-type': mediaType }, body });
}
