import { randomInt } from 'node:crypto';
import { once as nextEvent } from 'node:events';
import { mkdirSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { NODE_IP } from './addresses.js';
import { once } from './once.js';
import { clusterPath, scratchDir } from './paths.js';
import { startProcess } from './process.js';

interface ServerOptions {
  port: number;
  /** Gets a folder for the server's data, which is also its working directory. */
  command: string[] | ((dir: string) => string[]);
  env?: Record<string, string>;
  /** Answers 2xx once the server is ready. Without it, an open port is enough. */
  readyPath?: string;
}

/** Below the range that the kernel hands out, and claimed until this process ends: its user may bind it much later. */
export async function freePort() {
  for (;;) {
    const port = randomInt(20_000, 30_000);
    try {
      await nextEvent(createServer().listen(`\0projectrun-port-${port}`).unref(), 'listening');
      const probe = createServer().listen(port);
      await nextEvent(probe, 'listening');
      await nextEvent(probe.close(), 'close');
      return port;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    }
  }
}

async function answers({ port, readyPath }: ServerOptions) {
  if (readyPath) return (await fetch(`http://${NODE_IP}:${port}${readyPath}`)).ok;
  const socket = connect(port, NODE_IP);
  await nextEvent(socket, 'connect');
  socket.destroy();
  return true;
}

async function launch(name: string, options: ServerOptions, dir: string, detached: boolean) {
  const command = Array.isArray(options.command) ? options.command : options.command(dir);
  // In a PID namespace of its own, the server's workers end with it.
  const contained = ['unshare', '--pid', '--mount-proc', '--kill-child', ...command];
  const server = startProcess(name, contained, { logFile: join(dir, 'log'), cwd: dir, env: options.env, detached });
  try {
    await server.until('to answer', () => answers(options));
  } catch (error) {
    await server.stop('SIGKILL');
    throw error;
  }
  return server;
}

/** A server on the node's address, which pods and tests both reach. */
export async function startServer(name: string, options: ServerOptions) {
  const dir = scratchDir(name);
  const server = await launch(name, options, dir, false);
  return { url: `http://${NODE_IP}:${options.port}`, dir, log: server.log, stop: () => server.stop('SIGKILL') };
}

/** A server that the first test to need it starts, and that lives as long as the cluster. */
export function sharedServer(name: string, options: ServerOptions) {
  return {
    url: `http://${NODE_IP}:${options.port}`,
    get dir() {
      return clusterPath('servers', `${name}-${options.port}`);
    },
    start() {
      mkdirSync(this.dir, { recursive: true });
      return once(this.dir, () => launch(name, options, this.dir, true));
    },
  };
}
