import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { MIRRORED_REGISTRIES, PAUSE, POD_RANGE, PRIVATE_REGISTRY, REGISTRY } from '../addresses.js';
import { clusterPath, TOOLS } from '../paths.js';
import { findProgram, requireProgram } from '../prerequisites.js';
import { startProcess } from '../process.js';
import { system } from '../tools/pinned.js';

export const CONTAINERD_SOCKET = '/run/containerd/containerd.sock';
// PRIVATE_REGISTRY's password under bcrypt, the only hash that the registry takes.
const PASSWORD_HASH = '$2b$04$projectrunprojectrunpeD5rqEFQW34.U68cUg7kvoky/SN5HVO6';

/** Writes a file in the cluster's folder, and gives its path. */
export function configure(file: string, content: string | object) {
  const path = clusterPath(file);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content, null, 2));
  return path;
}

export function startDaemon(program: string, args: string[], name = program) {
  const command = [requireProgram(program, 'install it, or use a machine that has apt-get.'), ...args];
  const env = {
    XTABLES_LIBDIR: existsSync(join(system.libDir, 'xtables')) ? join(system.libDir, 'xtables') : undefined,
  };
  return startProcess(name, command, { logFile: clusterPath(`${name}.log`), cwd: clusterPath(), env });
}

/** Debian makes these links only when it installs the package. */
export function linkIptables() {
  const multi = findProgram('xtables-nft-multi');
  if (!multi) return;
  mkdirSync(clusterPath('bin'));
  for (const name of ['iptables', 'iptables-save', 'iptables-restore']) symlinkSync(multi, clusterPath('bin', name));
}

async function startRegistry(name: string, host: string, auth?: object) {
  const storage = { filesystem: { rootdirectory: clusterPath(name) }, delete: { enabled: true } };
  const config = configure(`${name}.json`, { version: '0.1', storage, http: { addr: `:${host.split(':')[1]}` }, auth });
  await startDaemon('docker-registry', ['serve', config], name).until('to answer', () => fetch(`http://${host}/v2/`));
}

export async function startRegistries() {
  const path = configure('htpasswd', `${PRIVATE_REGISTRY.username}:${PASSWORD_HASH}\n`);
  await startRegistry('registry', REGISTRY);
  await startRegistry('private-registry', PRIVATE_REGISTRY.host, { htpasswd: { realm: 'test', path } });
}

/** containerd's usual container, plus the tool cache: gigabytes of Python then need no image. */
async function baseRuntimeSpec() {
  const spec = JSON.parse((await execa`ctr --address ${CONTAINERD_SOCKET} oci spec`).stdout);
  spec.mounts.push({ destination: TOOLS, source: TOOLS, type: 'bind', options: ['rbind', 'ro'] });
  delete spec.process.rlimits;
  delete spec.linux.maskedPaths;
  delete spec.linux.readonlyPaths;
  return configure('base-runtime-spec.json', spec);
}

function configureNetworkAndRegistries() {
  const ipam = { type: 'host-local', subnet: POD_RANGE, routes: [{ dst: '0.0.0.0/0' }] };
  const bridge = { type: 'bridge', bridge: 'cni0', isGateway: true, hairpinMode: true, ipam };
  configure('cni/10-test.conflist', { cniVersion: '0.4.0', name: 'test', plugins: [bridge] });
  for (const host of [REGISTRY, PRIVATE_REGISTRY.host, ...MIRRORED_REGISTRIES]) {
    const server = `http://${MIRRORED_REGISTRIES.includes(host) ? REGISTRY : host}`;
    configure(`hosts/${host}/hosts.toml`, `server = "${server}"\n[host."${server}"]\n`);
  }
}

export async function startContainerd() {
  const start = async (config: string) => {
    const common = `version = 2\nroot = "${clusterPath('containerd')}"\n`;
    const daemon = startDaemon('containerd', ['--config', configure('containerd.toml', common + config)]);
    await daemon.until('to answer', () => existsSync(CONTAINERD_SOCKET) && execa`ctr version`);
    return daemon;
  };
  // ctr prints the default container only with a daemon to talk to.
  const bare = await start('disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]');
  const spec = await baseRuntimeSpec();
  await bare.stop();

  configureNetworkAndRegistries();
  const plugins = [join(system.path, 'usr/lib/cni'), '/usr/lib/cni', '/usr/libexec/cni'].find((dir) => existsSync(dir));
  await start(`disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${PAUSE}"
restrict_oom_score_adj = true
disable_apparmor = true
cni = { bin_dir = "${plugins ?? '/opt/cni/bin'}", conf_dir = "${clusterPath('cni')}" }
registry = { config_path = "${clusterPath('hosts')}" }
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
base_runtime_spec = "${spec}"
`);
}

export async function startDocker() {
  const config = configure('dockerd.json', {
    hosts: [process.env.DOCKER_HOST],
    containerd: CONTAINERD_SOCKET,
    'data-root': clusterPath('docker'),
    iptables: false,
    bridge: 'none',
    'insecure-registries': [REGISTRY, PRIVATE_REGISTRY.host],
    'registry-mirrors': [`http://${REGISTRY}`],
  });
  await startDaemon('dockerd', ['--config-file', config]).until('to answer', () => execa`docker version`);
}
