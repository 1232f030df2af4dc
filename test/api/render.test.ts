import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, useNamespace } from '../harness/index.js';

const ns = useNamespace({ operator: false });
const example = (name: string) => join(ROOT, 'examples', name);
const noCluster = { KUBECONFIG: join(ROOT, 'no-such-kubeconfig') };

test.concurrent('render needs no cluster, and the API server accepts what it prints', async () => {
  const { stdout } = await ns.cli(['render', '-n', ns.name, '-f', example('job-template.yaml')], { env: noCluster });
  const created = await ns.kubectl(['create', '--dry-run=server', '-f', '-'], { input: stdout });
  expect(created.stdout).toMatch(/^job\.batch\/\S+ created/);
});

test.concurrent('render reads standard input, and prints JSON as one List', async () => {
  const input = ['hello.yaml', 'failing.yaml'].map((name) => readFileSync(example(name), 'utf8')).join('---\n');
  const { stdout } = await ns.cli(['render', '-f', '-', '-o', 'json'], { input });
  expect(JSON.parse(stdout)).toMatchObject({ kind: 'List', items: [{ kind: 'Job' }, { kind: 'Job' }] });
});

test.concurrent.for([
  ['kind: ConfigMap', 'holds no ProjectRun'],
  [
    '{apiVersion: projectrun.dev/v1alpha1, kind: ProjectRun, metadata: {name: a}, spec: {jobTemplate: {}}}',
    'has no image',
  ],
])('render refuses %s with status 2', async ([input, words]) => {
  const { exitCode, stdout, stderr } = await ns.cli(['render', '-f', '-'], { input });
  expect({ exitCode, stdout, stderr }).toEqual({ exitCode: 2, stdout: '', stderr: expect.stringContaining(words!) });
});
