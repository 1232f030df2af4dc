import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { fingerprint } from '../digest.js';
import { once, withLock } from '../once.js';
import { CACHE, TOOLS } from '../paths.js';
import { findProgram, SYSTEM_PATH } from '../prerequisites.js';

/** Programs in the cache. Declaring one does nothing; the commands install it before they leave the network. */
export class Tool {
  readonly path: string;
  readonly binDirs: string[];

  constructor(
    readonly name: string,
    packages: string[],
    binDirs: string[],
    private readonly unpack: (path: string) => Promise<unknown>,
  ) {
    this.path = join(TOOLS, `${name}-${fingerprint(packages)}`);
    this.binDirs = binDirs.map((dir) => join(this.path, dir));
  }

  bin(program: string) {
    return findProgram(program, this.binDirs.join(':')) ?? join(this.binDirs[0]!, program);
  }

  /** What its programs need to be found and to load their libraries. Conda's carry their own library path. */
  get env(): Record<string, string> {
    return { PATH: [...this.binDirs, SYSTEM_PATH].join(':') };
  }

  install() {
    return once(this.path, async () => {
      console.error(`Installing ${this.name} into ${this.path}`);
      rmSync(this.path, { recursive: true, force: true });
      await this.unpack(this.path);
    });
  }
}

class DebianTool extends Tool {
  readonly libDir = join(this.path, 'usr/lib', `${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-linux-gnu`);

  override get env() {
    return { ...super.env, LD_LIBRARY_PATH: this.libDir };
  }
}

export function condaEnv(name: string, packages: string[]) {
  return new Tool(name, packages, ['bin'], (path) => {
    const env = { MAMBA_ROOT_PREFIX: join(CACHE, 'mamba') };
    const args = ['create', '--yes', '--prefix', path, '--override-channels', '--channel', 'conda-forge', ...packages];
    return withLock(join(CACHE, 'mamba.lock'), () => execa('micromamba', args, { env }));
  });
}

/**
 * Debian packages, with the dependencies that this machine lacks. They are unpacked and never installed, since
 * installing docker.io or containerd can remove the user's own Docker. Without apt, the programs come from PATH.
 */
export function debs(name: string, packages: string[]) {
  return new DebianTool(name, packages, ['usr/bin', 'usr/sbin', 'bin', 'sbin'], async (path) => {
    mkdirSync(path, { recursive: true });
    if (!findProgram('apt-get')) return;
    const archives = join(path, 'archives');
    await withLock(join(CACHE, 'apt.lock'), () => download(packages, archives));
    for (const file of readdirSync(archives).filter((entry) => entry.endsWith('.deb'))) {
      await execa('dpkg-deb', ['--extract', join(archives, file), path]);
    }
    rmSync(archives, { recursive: true });
  });
}

let listsUpdated: Promise<unknown> | undefined;

async function download(packages: string[], archives: string) {
  const lists = join(CACHE, 'apt-lists');
  for (const dir of [lists, archives]) mkdirSync(join(dir, 'partial'), { recursive: true });
  const options = [`Dir::State::Lists=${lists}`, `Dir::Cache=${archives}`, `Dir::Cache::Archives=${archives}`];
  const apt = (...args: string[]) =>
    execa('apt-get', [...[...options, 'Debug::NoLocking=1'].flatMap((option) => ['-o', option]), '-qy', ...args]);
  // One unreachable third-party source fails the update; the download says so if it matters.
  await (listsUpdated ??= apt('update').catch(() => undefined));
  await apt('install', '--download-only', '--reinstall', '--no-install-recommends', ...packages);
}
