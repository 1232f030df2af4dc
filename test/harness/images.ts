import { rmSync } from 'node:fs';
import { BUSYBOX, PAUSE, REGISTRY } from './addresses.js';
import { fingerprint } from './digest.js';
import { type Layer, layerOf, pushImage } from './images/registry.js';
import { Rootfs } from './images/rootfs.js';
import { once } from './once.js';
import { clusterPath } from './paths.js';
import type { Tool } from './tools/install.js';
import { python } from './tools/pinned.js';

export const IMAGE_PATH = '/usr/local/bin:/usr/bin:/bin';

interface ImageOptions {
  /** Put on PATH. They are not copied: the node mounts the tool cache into every container. */
  tools?: Tool[];
  env?: Record<string, string>;
  /** Path to text. Text that starts with `#!` is executable. */
  files?: Record<string, string>;
  /** Path to the target of a symbolic link. */
  links?: Record<string, string>;
  user?: string;
  entrypoint?: string[];
  /** Public images that the node should take this one for. */
  standsInFor?: string[];
}

export async function layer(fill: (rootfs: Rootfs) => unknown) {
  const rootfs = new Rootfs();
  await fill(rootfs);
  return layerOf(rootfs.dir).finally(() => rmSync(rootfs.dir, { recursive: true }));
}

const busyboxLayer = () => layer((rootfs) => rootfs.addBusybox());
let base: Promise<Layer[]> | undefined;
export const baseLayers = () => (base ??= Promise.all([busyboxLayer(), layer((rootfs) => rootfs.addBash())]));

/** Busybox, bash and glibc, with tools on PATH. */
export class ToolImage {
  readonly ref: string;
  readonly tools: Tool[];

  constructor(
    name: string,
    private readonly options: ImageOptions,
  ) {
    this.tools = options.tools ?? [];
    this.ref = `${REGISTRY}/${name}:${fingerprint(options)}`;
  }

  push() {
    const { env, files = {}, links = {}, user, entrypoint, standsInFor = [] } = this.options;
    return once(clusterPath('images', fingerprint(this.ref)), async () => {
      const own = await layer((rootfs) => {
        for (const [path, text] of Object.entries(files)) rootfs.write(path, text);
        for (const [path, target] of Object.entries(links)) rootfs.link(path, target);
      });
      const PATH = [...this.tools.flatMap((tool) => tool.binDirs), IMAGE_PATH].join(':');
      const Env = Object.entries({ PATH, ...env }).map(([name, value]) => `${name}=${value}`);
      const config = { Env, User: user, Entrypoint: entrypoint, Cmd: entrypoint ? undefined : ['bash'] };
      for (const ref of [this.ref, ...standsInFor]) await pushImage(ref, [...(await baseLayers()), own], config);
    });
  }
}

export const toolImage = (name: string, options: ImageOptions = {}) => new ToolImage(name, options);

export const bashImage = toolImage('bash');
export const pythonImage = toolImage('python', { tools: [python] });

/** What the node needs before it can run any pod. */
export async function pushBaseImages() {
  const layers = [await busyboxLayer()];
  const Env = [`PATH=${IMAGE_PATH}`];
  await pushImage(PAUSE, layers, { Env, Entrypoint: ['/bin/sleep', '2147483647'] });
  for (const ref of [BUSYBOX, 'busybox', 'busybox:1.37']) await pushImage(ref, layers, { Env, Cmd: ['sh'] });
}
