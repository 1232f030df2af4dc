import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { ROOT, scratchDir, until } from '../harness/index.js';

const OWNER = `
  import { withCluster } from './test/harness/cluster/cluster.js';
  await withCluster({ level: 'api' }, (cluster) => cluster.run('sh', ['-c', 'setsid sleep 600 & echo up; wait'], { stdout: 'inherit' }));`;

/** Every process of a cluster inherits the name of its folder. */
const processesOf = (dir: string) =>
  readdirSync('/proc').filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`HARNESS_CLUSTER=${dir}/`);
    } catch {
      return false;
    }
  });

test.concurrent.each(['SIGINT', 'SIGKILL'] as const)(
  'a cluster leaves nothing when its owner gets %s',
  async (signal) => {
    const TMPDIR = scratchDir('owner');
    const args = ['--import', 'tsx', '--input-type=module', '--eval', OWNER];
    const owner = execa(process.execPath, args, { cwd: ROOT, env: { TMPDIR }, reject: false });
    await Promise.race([once(owner.stdout, 'data'), owner]);
    const [folder] = readdirSync(TMPDIR).filter((name) => name.startsWith('projectrun-'));
    expect(processesOf(TMPDIR).length).toBeGreaterThan(5);

    owner.kill(signal);
    await until('its processes to end', () => processesOf(TMPDIR).length === 0);
    expect(existsSync(`${TMPDIR}/${folder}`)).toBe(false);
    expect(readFileSync('/proc/mounts', 'utf8')).not.toContain(TMPDIR);
  },
);

test('the cluster has no route out', async () => {
  const { stdout } = await execa('ip', ['-json', 'route']);
  expect(JSON.parse(stdout).filter((route: any) => route.dst === 'default' || route.gateway)).toEqual([]);
  expect(Object.keys(networkInterfaces()).filter((name) => !/^(lo|node0|cni0|veth.*)$/.test(name))).toEqual([]);
});
