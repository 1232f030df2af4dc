import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { loadKubeconfig } from '../../../src/kube/kubeconfig.js';
import { proxyFromEnv } from '../../../src/kube/proxy-choice.js';

const folder = mkdtempSync(join(tmpdir(), 'kubeconfig-'));
afterAll(() => rmSync(folder, { recursive: true }));

function written(name: string, content: string) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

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
const server = (choice: object) => loadKubeconfig(choice, env).server;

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

test('with only empty files, nothing falls back to localhost:8080', () => {
  expect(() => loadKubeconfig({}, { KUBECONFIG: written('empty', '') })).toThrow(/no cluster.*contexts are: none/);
});

test('an error does not quote the file', () => {
  const kubeconfig = written('broken', 'users:\n- user: {token: secret\nclusters: []\n');
  expect(() => server({ kubeconfig })).toThrow(/^cannot read the kubeconfig (?![^]*secret).*line \d+, column \d+$/);
});

test('credentials that plain HTTP leaves out are named', () => {
  const kubeconfig = written('plain', readFileSync(file('one', 1), 'utf8').replace('https://', ''));
  const target = loadKubeconfig({ kubeconfig }, {});
  expect(target.user.token).toBeUndefined();
  expect(target.warning).toMatch(/user "me" are not sent to http:\/\/127\.0\.0\.1:1/);
});

describe('in a pod', () => {
  written('namespace', 'team\n');
  const pod = { HOME: folder, KUBERNETES_SERVICE_HOST: '10.96.0.1', KUBERNETES_SERVICE_PORT: '6443' };
  const load = (more = {}, choice = {}) => loadKubeconfig(choice, { ...pod, ...more }, folder);

  test('the service account is used', () => {
    expect(load()).toEqual({
      server: 'https://10.96.0.1:6443',
      namespace: 'team',
      cluster: { server: 'https://10.96.0.1:6443', 'certificate-authority': join(folder, 'ca.crt') },
      user: { tokenFile: join(folder, 'token') },
    });
    expect(load({ KUBERNETES_SERVICE_HOST: 'fd00::1' }).server).toBe('https://[fd00::1]:6443');
    expect(load({ POD_NAMESPACE: 'other' }).namespace).toBe('other');
  });

  test('a kubeconfig wins, unless it chooses no cluster', () => {
    expect(load(env).server).toBe('https://127.0.0.1:1');
    expect(load({ KUBECONFIG: written('empty', '') })).toEqual(load());
    const contexts = 'contexts: [{name: x, context: {namespace: mine}}]';
    expect(load({ KUBECONFIG: written('bare', `${contexts}\ncurrent-context: x`) }).namespace).toBe('mine');
    expect(load({ KUBECONFIG: written('unchosen', contexts) }).warning).toMatch(/service account is used/);
    expect(() => load({}, { context: 'x' })).toThrow(/context "x" does not exist/);
  });

  test('HTTPS_PROXY does not come between it and the API server', () => {
    const HTTPS_PROXY = 'http://proxy.test:3128';
    const KUBECONFIG = written('far', readFileSync(file('one', 1), 'utf8').replace('127.0.0.1', 'api.test'));
    expect(loadKubeconfig({}, { HTTPS_PROXY, KUBECONFIG }).proxyUrl).toBe(`${HTTPS_PROXY}/`);
    expect(load({ HTTPS_PROXY }).proxyUrl).toBeUndefined();
    expect(load({ HTTPS_PROXY, KUBECONFIG }, { ignoresProxyVariables: true }).proxyUrl).toBeUndefined();
  });
});

test('a proxy that makes no sense is refused, without its password', () => {
  const choose = () => proxyFromEnv(new URL('https://api.test'), { https_proxy: 'ftp://me:secret@proxy.test' });
  expect(choose).toThrow(/^https_proxy is not a proxy's URL(?!.*secret)/);
});
