// Control groups belong to the machine, not to our namespaces. containerd puts each container under `k8s.io`.
import { existsSync, mkdirSync, readdirSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { clusterPath } from '../paths.js';

const CGROUPS = '/sys/fs/cgroup';
const entries = (dir: string) => (existsSync(dir) ? readdirSync(dir) : []);

/** By default all pods together weigh as much as one busy test process, and Ray then times out as it starts. */
export function givePodsTheirShare() {
  const isUnified = existsSync(join(CGROUPS, 'cgroup.controllers'));
  const parent = join(CGROUPS, isUnified ? '' : 'cpu', 'k8s.io');
  const [file, fourProcesses] = isUnified ? ['cpu.weight', '400'] : ['cpu.shares', '4096'];
  mkdirSync(parent, { recursive: true });
  if (existsSync(join(parent, file))) writeFileSync(join(parent, file), fourProcesses);
}

/** For the containers that containerd was killed too soon to remove. */
export function removeCgroups() {
  const state = clusterPath('containerd/io.containerd.grpc.v1.cri');
  if (!existsSync(state)) return;
  const ids = [...entries(join(state, 'containers')), ...entries(join(state, 'sandboxes'))];
  const parents = ['', ...entries(CGROUPS)].map((controller) => join(CGROUPS, controller, 'k8s.io'));
  for (const group of parents.flatMap((parent) => [...ids.map((id) => join(parent, id)), parent])) {
    try {
      rmdirSync(group);
    } catch {
      // It is already gone, or it is the parent and another cluster is using it.
    }
  }
}
