import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { cli, kubectl } from '../harness/index.js';
import { byIdentity, kustomize, parseObjects } from '../support/manifests.js';

const manifests = (...args: string[]) =>
  cli(['manifests', ...args], { cwd: tmpdir(), env: { KUBECONFIG: '/dev/null' } });
const printed = async (...args: string[]) => parseObjects((await manifests(...args)).stdout);

test.concurrent.for([
  [[], 'manifests'],
  [['--crds'], 'crds'],
  [['--no-crds'], 'manifests/operator'],
] as const)('manifests %j prints what Kustomize makes of %s', async ([args, folder]) => {
  expect(byIdentity(await printed(...args))).toEqual(byIdentity(await kustomize(folder)));
});

test.concurrent('--image sets the image, and the namespace comes before what is in it', async () => {
  const image = 'registry.example:5000/operator:1.0';
  const objects = await printed('--image', image);
  expect(objects.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers[0].image).toBe(image);
  expect(objects.findIndex(({ kind }) => kind === 'Namespace')).toBeLessThan(
    objects.findIndex(({ metadata }) => metadata.namespace),
  );
});

test.concurrent('an empty --image, as from an unset variable, is refused', async () => {
  expect(await manifests('--image', '')).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: expect.stringContaining('--image'),
  });
});

test.concurrent.for([['--server-side=false'], ['--server-side', '--force-conflicts']])(
  'the API server accepts it all: %j',
  async (flags) => {
    const input = (await manifests()).stdout;
    const { stdout, stderr } = await kubectl(['apply', '--dry-run=server', ...flags, '-f', '-'], { input });
    expect(stdout.split('\n')).toHaveLength(parseObjects(input).length);
    expect(stderr).not.toContain('PodSecurity');
  },
);
