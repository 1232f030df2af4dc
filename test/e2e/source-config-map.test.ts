import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { projectRun, ROOT, shellRun, useNamespace } from '../harness/index.js';
import { configMap, packed, withPod } from '../support/source-objects.js';
import { nonRootImage, nonRootPythonImage } from '../support/source.tools.js';

const ns = useNamespace();

describe.concurrent('a run from a ConfigMap', () => {
  test("works with Kustomize's configMapGenerator, in one pod", async () => {
    await ns.kubectl(['apply', '-k', join(ROOT, 'examples/source')]);
    await ns.waitForRun('from-config-map', 'Succeeded');
    expect(await ns.logs('from-config-map')).toContain('epoch 3 of 3');
    expect(await ns.pods('from-config-map')).toHaveLength(1);
  });

  test("unpacks project.tar.gz under the other keys, writable for the image's own user", async () => {
    const archive = await packed({
      MLProject: `docker_env: {image: "${nonRootImage.ref}"}\nentry_points: {main: {command: bin/go}}`,
      'bin/go':
        '#!/bin/sh\nset -e; id -u; cat config alias .env ./-n; echo >>config; echo >>bin/go; touch new bin/new; ./key.sh',
      config: 'from the archive\n',
      alias: { link: 'config' },
    });
    const keys = { config: 'from a key\n', '.env': 'hidden\n', '-n': 'dash\n', 'key.sh': '#!/bin/sh\nls -A' };
    await ns.create(configMap('packed', keys, archive));
    await ns.create(projectRun('packed', { project: {}, source: { configMap: { name: 'packed' } } }));

    await ns.waitForRun('packed', 'Succeeded');
    const files = ['-n', '.env', 'MLProject', 'alias', 'bin', 'config', 'key.sh', 'new'];
    expect((await ns.logs('packed')).split('\n')).toEqual([
      '1000',
      'from a key',
      'from a key',
      'hidden',
      'dash',
      ...files,
      '',
    ]);
  });

  test.for([
    ['shell', ['sh', '-c', 'chmod 700 . lib lib/a && echo "$(pwd) $(id -u)"']],
    [
      'python',
      [
        'python',
        '-c',
        'import os; [os.chmod(path, 0o700) for path in (".", "lib", "lib/a")]; print(os.getcwd(), os.getuid())',
      ],
    ],
  ] as const)("lets the image's own user chmod it: %s", async ([name, command]) => {
    await ns.create(configMap(name, { 'shutil.py': 'raise SystemExit(1)' }, await packed({ 'lib/a': '' })));
    await ns.create(projectRun(name, { image: nonRootPythonImage.ref, command, source: { configMap: { name } } }));
    await ns.waitForRun(name, 'Succeeded');
    expect(await ns.logs(name)).toBe('/mlflow/projects/code 1000\n');
  });

  test('explains "exec format error"', async () => {
    await ns.create(configMap('foreign', {}, { tool: btoa('\x7fELF for another CPU') }));
    await ns.create(
      projectRun('foreign', { image: 'busybox', command: ['./tool'], source: { configMap: { name: 'foreign' } } }),
    );
    expect((await ns.waitForRun('foreign', 'Failed')).status.message).toContain('built for another CPU architecture');
  });

  test('keeps a later edit from its pods', async () => {
    await ns.create(configMap('edited', { version: 'first' }));
    const gated = withPod({ schedulingGates: [{ name: 'example.com/test' }] });
    await ns.create(shellRun('edited', 'cat version', { ...gated, source: { configMap: { name: 'edited' } } }));
    const [pod] = await ns.waitForPods('edited', (pods) => pods.length === 1);
    await ns.patch('ConfigMap', 'edited', { data: { version: 'second' } });
    await ns.patch('Pod', pod.metadata.name, { spec: { schedulingGates: null } });

    await ns.waitForRun('edited', 'Succeeded');
    expect(await ns.logs('edited')).toBe('first');
  });
});
