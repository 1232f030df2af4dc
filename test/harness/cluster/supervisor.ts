// Holds the cluster's namespaces from outside, and clears up after them. It is in a session of its own, so it
// survives whatever ends its owner; the owner's end, even by SIGKILL, closes our standard input.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { clusterPath } from '../paths.js';
import { removeCgroups } from './cgroups.js';

const init = [process.execPath, ...process.execArgv, join(import.meta.dirname, 'init.ts'), process.argv[2]!];
// bash is process 1 because it reaps orphans, which Node does not.
const namespaces = spawn(
  'unshare',
  ['--net', '--mount', '--pid', '--mount-proc', '--kill-child', 'bash', '-c', '"$@"; exit', 'cluster', ...init],
  { stdio: ['ignore', 'inherit', 'inherit'] },
);
const initPid = () => Number(readFileSync(`/proc/${namespaces.pid}/task/${namespaces.pid}/children`, 'utf8'));

let stopping = false;
function stop() {
  if (stopping) return;
  stopping = true;
  // unshare returns once its child is reaped, which is after every other process of the namespace.
  process.kill(initPid() || namespaces.pid!, 'SIGKILL');
}

// Asking through a socket, not a file of process ids, means that a stale folder can never name a stranger.
createServer((socket) => {
  socket.on('error', () => undefined);
  socket.write(String(initPid()));
  socket.on('data', (order) => {
    if (String(order) === 'keep') {
      process.stdin.off('end', stop);
      socket.end();
    } else stop();
  });
}).listen(clusterPath('supervisor.sock'));
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, stop);
process.stdin.on('end', stop).resume();

await once(namespaces, 'exit');
stopping = true;
removeCgroups();
rmSync(clusterPath(), { recursive: true, force: true });
process.exit();
