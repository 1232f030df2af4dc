import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type Docker from 'dockerode';
import { lock } from 'proper-lockfile';
import { writeContext, type BaseImage } from './archive.js';
import { credentialsFor, ImageError, parseReference } from './config.js';
import { connectToEngine, followEvents, type Progress } from './engine.js';
import type { FolderEntry } from './folder.js';

/** An engine leaves out what is empty, or gives null for it, whatever dockerode's types say. */
interface Inspected {
  Id: string;
  Config?: { User?: string | null } | null;
}

export interface Build {
  folder: string;
  entries: FolderEntry[];
  baseImage: string;
  repository: string;
}

/** Builds the folder onto the base image and pushes it, unless the registry has it. Returns `repository:tag@digest`. */
export async function publishImage(
  { folder, entries, baseImage, repository }: Build,
  scratch: string,
  progress: Progress,
): Promise<string> {
  const docker = await connectToEngine();
  const context = join(scratch, 'context.tar');
  const hash = await writeContext(folder, entries, await findBase(docker, baseImage, progress), context);
  const image = `${repository}:${hash.slice(0, 24)}`;
  const authconfig = credentialsFor(image);

  const release = await lockImage(image);
  try {
    const known = await digestInRegistry(docker, image, authconfig);
    if (known) {
      progress.line(`${image} is in the registry already`);
      return `${image}@${known}`;
    }
    progress.line(`Building ${image}`);
    const build = docker.buildImage(createReadStream(context), { t: image, forcerm: true });
    await followEvents(`building on ${baseImage}`, build, progress);
    const statuses = await followEvents(`pushing ${image}`, docker.getImage(image).push({ authconfig }), progress);
    // Every engine prints this line; `aux.Digest` is missing with the containerd image store.
    const digest = /digest: (sha256:[\da-f]{64})/.exec(statuses.join('\n'))?.[1];
    if (!digest) throw new ImageError(`pushing ${image} ended with no digest: try again`);
    return `${image}@${digest}`;
  } finally {
    await release();
  }
}

/** As with `docker build`, an image that the engine has is not pulled again. */
async function findBase(docker: Docker, name: string, progress: Progress): Promise<BaseImage> {
  const reference = parseReference(name);
  if (!reference) throw new ImageError(`${JSON.stringify(name)} is not the name of an image`);
  const inspect = (): Promise<Inspected> => docker.getImage(name).inspect();
  const { Id: id, Config: config } = await inspect().catch(async () => {
    const tagged = (reference.tag ?? reference.digest) ? name : `${name}:latest`;
    await followEvents(`pulling ${name}`, docker.pull(tagged, { authconfig: credentialsFor(name) }), progress);
    return inspect();
  });
  return { name, id, user: config?.User ?? '' };
}

/** Any failure counts as "not there": the push that follows reports what is really wrong. */
async function digestInRegistry(
  docker: Docker,
  image: string,
  authconfig: Docker.AuthConfig,
): Promise<string | undefined> {
  return docker
    .getImage(image)
    .distribution({ authconfig })
    .then((found) => found.Descriptor.digest)
    .catch(() => undefined);
}

/** Identical submissions from this machine go one at a time, so that the later ones find the first one's push. */
function lockImage(image: string): Promise<() => Promise<void>> {
  const key = createHash('sha256')
    .update(`${process.getuid?.() ?? ''} ${image}`)
    .digest('hex')
    .slice(0, 24);
  return lock(join(tmpdir(), `projectrun-${key}`), {
    realpath: false,
    retries: { retries: 36_000, factor: 1, minTimeout: 100 },
    // Losing the lock costs at worst a second push.
    onCompromised: () => undefined,
  }).then((release) => () => release().catch(() => undefined));
}
