import { execa } from 'execa';
import { expect, test } from 'vitest';
import { hardwareOf } from '../../../../src/workload/resources.js';
import { offerOf, startFlags } from '../../../../src/features/ray/node.js';

test.each([
  [undefined, {}],
  [{ requests: { cpu: '100m', memory: '512M' } }, { cpus: 1, bytes: 512e6 }],
  [
    { requests: { cpu: 1 }, limits: { cpu: '3000m', memory: '1.5Gi' } },
    { cpus: 3, bytes: 1.5 * 2 ** 30 },
  ],
  [{ limits: { cpu: 2.5, memory: '1e9' } }, { cpus: 3, bytes: 1e9 }],
  [{ limits: { memory: '4k' } }, { bytes: 4000 }],
  [{ limits: { 'amd.com/gpu': '2' } }, { gpus: 2 }],
  [{ limits: { 'nvidia.com/mig-1g.5gb': 1, 'nvidia.com/mig-2g.10gb': 1, 'nvidia.com/gpumem': 9 } }, { gpus: 2 }],
  [{ requests: { cpu: 0, memory: 'much' } }, {}],
])('%j is %j', (resources, hardware) => {
  expect(hardwareOf(resources)).toEqual(hardware);
});

test('logical resources override the implied ones, and every word reaches `ray start` as it was written', async () => {
  const odd = `it's "$HOME" \`id\` ; \\ *`;
  const node = { logicalResources: { CPU: 0, [odd]: 2 }, startArgs: [odd, ''] };
  const flags = startFlags(offerOf({ name: 'main', resources: { limits: { cpu: '4' } } }, node, 'a'), node);
  const { stdout } = await execa('sh', ['-c', `printf '%s|' ${flags}`], { env: { PROJECTRUN_POD_IP: '::1' } });
  const resources = JSON.stringify({ 'group:a': 1, [odd]: 2 });
  expect(stdout).toBe(`--node-ip-address=::1|--num-cpus=0|--resources=${resources}|${odd}||`);
});
