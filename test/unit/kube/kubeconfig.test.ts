import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { loadKubeconfig } from '../../../src/kube/connection.js';

const folder = mkdtempSync(join(tmpdir(), 'kubeconfig-'));
afterAll(() => rmSync(folder, { recursive: true }));

function file(context: string, port: number) {
  const path = join(folder, `${context}-${port}`);
  const config = {
    apiVersion: 'v1',
    'current-context': context,
    clusters: [{ name: context, cluster: { server: `https://127.0.0.1:${port}` } }],
    users: [{ name: 'me', user: { token: String(port) } }],
    contexts: [{ name: context, context: { cluster: context, user: 'me' } }],
  };
  writeFileSync(path, JSON.stringify(config));
  return path;
}

const env = { KUBECONFIG: [join(folder, 'missing'), file('one', 1), file('one', 2), file('two', 3)].join(':') };
const server = (choice: object) => loadKubeconfig(choice, env).getCurrentCluster()?.server;

test('files merge as in kubectl: the first to name something wins', () => {
  expect(server({})).toBe('https://127.0.0.1:1');
  expect(server({ context: 'two' })).toBe('https://127.0.0.1:3');
  expect(server({ kubeconfig: file('three', 4) })).toBe('https://127.0.0.1:4');
});

test('nothing falls back to another cluster', () => {
  expect(() => server({ context: 'nine' })).toThrow(/context "nine" does not exist.*one.*two/);
  expect(() => server({ kubeconfig: join(folder, 'missing') })).toThrow(/cannot read the kubeconfig/);
  expect(() => loadKubeconfig({}, { KUBECONFIG: join(folder, 'missing') })).toThrow(/no cluster/);
});
