import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { execa } from 'execa';
import { NODE_IP, SERVICE_RANGE } from '../addresses.js';
import { clusterPath } from '../paths.js';

const KERNEL_SETTINGS = [
  'vm/overcommit_memory',
  'vm/panic_on_oom',
  'kernel/panic',
  'kernel/panic_on_oops',
  'kernel/keys/root_maxkeys',
  'kernel/keys/root_maxbytes',
];
const STATE_DIRS = ['/var/lib/kubelet', '/var/lib/cni', '/var/log/pods', '/var/log/containers', '/etc/docker'];

/** An address for the node and no route out. */
export async function setUpNetwork() {
  await execa`ip link set lo up`;
  await execa`ip link add node0 type bridge`;
  await execa`ip address add ${NODE_IP}/24 dev node0`;
  await execa`ip link set node0 up`;
  await execa`ip route add ${SERVICE_RANGE} dev node0`;
}

function privateDir(...parts: string[]) {
  const dir = clusterPath('private', ...parts);
  mkdirSync(dir, { recursive: true });
  return dir;
}

/** The kubelet and the engines write kernel settings and fixed paths. Within our mounts, those are private copies. */
export async function shieldMachine() {
  for (const setting of KERNEL_SETTINGS.map((name) => `/proc/sys/${name}`).filter((path) => existsSync(path))) {
    privateDir(dirname(setting));
    writeFileSync(clusterPath('private', setting), readFileSync(setting));
    await execa`mount --bind ${clusterPath('private', setting)} ${setting}`;
  }
  await execa`mount -t tmpfs tmpfs /run`;
  for (const dir of new Set(STATE_DIRS.map((path) => dirname(path)))) {
    const layers = `lowerdir=${dir},upperdir=${privateDir('upper', dir)},workdir=${privateDir('work', dir)}`;
    await execa`mount -t overlay overlay -o ${layers} ${dir}`;
  }
  for (const dir of STATE_DIRS) {
    mkdirSync(dir, { recursive: true });
    await execa`mount --bind ${privateDir(dir)} ${dir}`;
  }
  await execa`mount --make-rshared /`;
}
