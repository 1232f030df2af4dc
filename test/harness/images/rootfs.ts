import { chmodSync, copyFileSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { scratchDir } from '../paths.js';
import { requireProgram } from '../prerequisites.js';

// Conda's programs bring every library but glibc's own.
const GLIBC = ['m.so.6', 'dl.so.2', 'pthread.so.0', 'rt.so.1', 'util.so.1', 'resolv.so.2', 'mvec.so.1'];

/** A folder that is filled in to become an image layer. */
export class Rootfs {
  readonly dir = scratchDir('rootfs');

  constructor() {
    chmodSync(this.dir, 0o755);
  }

  /** Where a path of the image is on this machine, with its parent made. */
  place(path: string) {
    const target = join(this.dir, path);
    mkdirSync(dirname(target), { recursive: true });
    return target;
  }

  write(path: string, text: string) {
    writeFileSync(this.place(path), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }

  link(path: string, target: string) {
    symlinkSync(target, this.place(path));
  }

  async addBusybox() {
    const busybox = requireProgram('busybox', 'install a static busybox.');
    copyFileSync(busybox, this.place('/bin/busybox'));
    const { stdout: applets } = await execa(busybox, ['--list'], { lines: true });
    for (const applet of applets.filter((name) => name !== 'busybox')) this.link(`/bin/${applet}`, 'busybox');
    this.link('/usr/bin/env', '/bin/busybox');
    this.write('/etc/passwd', 'root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/tmp:/bin/false\n');
    this.write('/etc/group', 'root:x:0:\nnogroup:x:65534:\n');
    for (const path of ['/tmp', '/var/tmp']) {
      mkdirSync(this.place(path));
      chmodSync(this.place(path), 0o1777);
    }
  }

  /** Copies a program and the libraries that it loads; gives their paths. */
  async addProgram(program: string, path: string) {
    copyFileSync(program, this.place(path));
    const libraries = (await execa('ldd', [program])).stdout.match(/\/\S+(?= \(0x)/g) ?? [];
    for (const library of libraries) copyFileSync(library, this.place(library));
    return libraries;
  }

  async addBash() {
    const libraries = await this.addProgram(requireProgram('bash', 'install it.'), '/bin/bash');
    const libDir = dirname(libraries.find((library) => library.endsWith('/libc.so.6'))!);
    const glibc = GLIBC.map((name) => join(libDir, `lib${name}`)).filter((library) => existsSync(library));
    for (const library of glibc) copyFileSync(library, this.place(library));
    this.write('/etc/nsswitch.conf', 'passwd: files\ngroup: files\nhosts: files dns\n');
  }
}
