import { once } from 'node:events';
import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { KubeClient } from '../../src/kube/client.js';
import { Connection } from '../../src/kube/connection.js';
import { forwardPort } from '../../src/kube/port-forward.js';
import { configMaps } from '../../src/kube/resources.js';
import { CLI, scratchDir } from '../harness/paths.js';
import { kubernetes } from '../harness/tools/pinned.js';
import { certificate, startRecorders } from '../support/recorders.js';

// The real kubectl is the oracle: given the same files and environment, the same must arrive at a server.

const recorders = await startRecorders();
afterAll(() => recorders.close());
const { ca, ports } = recorders;
const alice = await certificate('alice');
const KUBECTL = kubernetes.bin('kubectl');
const [V1, V1BETA1] = ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'];

const config = (user: object | null = { token: 't' }, cluster = {}) => ({
  clusters: [
    {
      name: 'c',
      cluster: { server: `https://127.0.0.1:${ports.https}`, 'certificate-authority-data': btoa(ca), ...cluster },
    },
  ],
  users: [{ name: 'u', user }],
  contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
  'current-context': 'x',
});

/** Records what it was given, and prints the file `reply-N` on its Nth run. */
const PLUGIN = `#!/bin/sh
PATH=/usr/bin:/bin
info=$(printf %s "$KUBERNETES_EXEC_INFO")
[ -t 0 ] && terminal=true || terminal=false
printf '{"info":%s,"args":"%s","added":"%s","terminal":%s}\\n' "$info" "$*" "$ADDED" $terminal >> "$HOME/given"
echo 'Open the login page' >&2
cat "$HOME/reply-$(wc -l < "$HOME/given")"
`;

interface Case {
  /** Under HOME. The kubeconfig is `kube/config`, unless `env` has another KUBECONFIG. */
  files: Record<string, unknown>;
  env?: Record<string, string>;
  flags?: { context?: string; kubeconfig?: string };
}

const withUser = (user: object | null, files = {}): Case => ({ files: { 'kube/config': config(user), ...files } });
const withCluster = (cluster: object, env = {}): Case => ({
  files: { 'kube/config': config(undefined, cluster) },
  env,
});
const merged = (KUBECONFIG: string, files: Case['files']): Case => ({ files, env: { KUBECONFIG } });

function withPlugin(exec: any = {}, statuses: object[] = [{ token: 'p' }], { user = {}, cluster = {} } = {}): Case {
  const whole = { apiVersion: V1, command: './bin/login', interactiveMode: 'Never', ...exec };
  const replies = statuses.map((status, index) => [
    `reply-${index + 1}`,
    { kind: 'ExecCredential', apiVersion: whole.apiVersion, status },
  ]);
  const files = { 'kube/config': config({ exec: whole, ...user }, cluster), 'kube/bin/login': PLUGIN, 'kube/ca': ca };
  return { files: { ...files, ...Object.fromEntries(replies) } };
}

function prepare({ files, env: given = {}, flags = {} }: Case) {
  const HOME = scratchDir('home');
  onTestFinished(() => rmSync(HOME, { recursive: true }));
  const write = (path: string, content: unknown) => {
    mkdirSync(dirname(join(HOME, path)), { recursive: true });
    const bytes = typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content);
    writeFileSync(join(HOME, path), bytes, { mode: 0o700 });
  };
  for (const [path, content] of Object.entries(files)) write(path, content);
  const KUBECONFIG = (given.KUBECONFIG ?? 'kube/config').replace(/[^:]+/g, (path) => join(HOME, path));
  const env = { ...given, HOME, KUBECONFIG, PATH: `${HOME}/kube/bin:/usr/bin:/bin` };
  const choice = { ...flags, ...(flags.kubeconfig && { kubeconfig: join(HOME, flags.kubeconfig) }) };
  const args = ['get', '--raw', '/version', ...Object.entries(choice).map(([flag, value]) => `--${flag}=${value}`)];
  const options = { env, extendEnv: false, reject: false, stdin: 'ignore' } as const;
  recorders.take();
  return {
    write,
    options,
    args,
    connect: () => new Connection(choice, env),
    kubectl: () => execa(KUBECTL, args, options),
    /** What the server, the proxies and the plugin have had since the last call. */
    take() {
      const log = join(HOME, 'given');
      const lines = existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : [];
      rmSync(log, { force: true });
      return { ...recorders.take(), plugin: lines.map((line) => JSON.parse(line)) };
    },
  };
}

const ask = async (connect: () => Connection) =>
  new KubeClient(connect()).get(configMaps, { namespace: 'n', name: 'm' });
const forward = (connection: Connection) => forwardPort(connection, { namespace: 'n', name: 'p', port: 1 });

const bearer = (token: string) => ({ authorization: [`Bearer ${token}`] });
const jwt = (exp: number) =>
  [{ alg: 'none' }, { exp }, {}].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
const oidc = (token: string) => ({
  'auth-provider': {
    name: 'oidc',
    config: { 'id-token': token, 'client-id': 'me', 'idp-issuer-url': `https://127.0.0.1:${ports.https}` },
  },
});
const aliceData = { 'client-certificate-data': btoa(alice.cert), 'client-key-data': btoa(alice.key) };
const aliceIssued = { clientCertificateData: alice.cert, clientKeyData: alice.key };
const caInFile = { 'certificate-authority-data': undefined, 'certificate-authority': 'ca' };
const { clusters, users, contexts } = config();
const far = { server: `https://api.cluster.test:${ports.https}` };
const [first, second] = [`http://127.0.0.1:${ports.first}`, `http://127.0.0.1:${ports.second}`];
const via = (proxy: string) => ({ ...bearer('t'), proxy });
const FIRST = 'first CONNECT api.cluster.test';
const YAML = `# Written by hand
base: &base {server: "https://127.0.0.1:${ports.https}/", insecure-skip-tls-verify: yes, certificate-authority: ""}
clusters: [{name: e2, cluster: {<<: *base}}, {name: other, cluster: null}]
users: [{name: 2026-01-01, user: {token: old, token: t, exec: null, as-groups: null}}]
contexts: [{name: x, context: {cluster: e2, user: 2026-01-01}}]
current-context: x
---
current-context: other
`;

/** With what must arrive, so that a case cannot pass because both clients sent nothing. */
const ACCEPTED: Record<string, [Case, object]> = {
  'a token': [withUser({ token: 't' }), bearer('t')],
  'a relative tokenFile': [withUser({ tokenFile: '../token' }, { token: 'f\n' }), bearer('f')],
  'tokenFile and token': [withUser({ token: 't', tokenFile: 'token' }, { 'kube/token': 'f' }), bearer('f')],
  'a missing tokenFile and token': [withUser({ token: 't', tokenFile: 'missing' }), bearer('t')],
  'a name and password': [withUser({ username: 'me', password: 'p:é' }), { authorization: ['Basic bWU6cDrDqQ=='] }],
  'a name alone': [withUser({ username: 'me' }), { authorization: [`Basic ${btoa('me:')}`] }],
  'a certificate and a token': [withUser({ ...aliceData, token: 't' }), { ...bearer('t'), certificate: 'alice' }],
  oidc: [withUser(oidc(jwt(4e9))), bearer(jwt(4e9))],
  'oidc and a token': [withUser({ ...oidc(jwt(4e9)), token: 't' }), bearer('t')],
  impersonation: [
    withUser({
      token: 't',
      as: 'josé学',
      'as-uid': '7',
      'as-groups': ['a, b', 'c'],
      'as-user-extra': { 'Example.com/50% é': ['1', '2'], scopes: ['view'], none: [] },
    }),
    {
      ...bearer('t'),
      'impersonate-user': ['josé学'],
      'impersonate-uid': ['7'],
      'impersonate-group': ['a, b', 'c'],
      'impersonate-extra-example.com%2f50%25%20%c3%a9': ['1', '2'],
      'impersonate-extra-scopes': ['view'],
    },
  ],

  'paths, each relative to its own file': [
    merged('a/config:b/config', {
      'a/config': { ...config(null, caInFile), users: null },
      'a/ca': ca,
      'b/config': { users: config({ 'client-certificate': 'tls/cert', 'client-key': './tls/key' }).users },
      'b/tls/cert': alice.cert,
      'b/tls/key': alice.key,
    }),
    { certificate: 'alice' },
  ],
  'empty, missing and repeated files': [
    merged(':empty:missing::comment:nulls:real:real:', {
      empty: '',
      comment: '# nothing yet\n',
      nulls: 'clusters: null\nusers:\ncontexts: []\ncurrent-context: ""\npreferences: {}\n',
      real: config(),
    }),
    bearer('t'),
  ],
  'the first entry of a name wins whole': [
    merged('a:b', { a: { users }, b: config({ token: 'b', as: 'root' }) }),
    bearer('t'),
  ],
  'the first current-context wins': [
    merged('a:b:c', { a: { 'current-context': 'x' }, b: { clusters, 'current-context': 'z' }, c: { users, contexts } }),
    bearer('t'),
  ],
  '~/.kube/config': [merged('', { '.kube/config': config() }), bearer('t')],
  '--kubeconfig and --context': [
    {
      ...withUser({ token: 'other' }, { mine: { ...config(), 'current-context': 'gone' } }),
      flags: { kubeconfig: 'mine', context: 'x' },
    },
    bearer('t'),
  ],
  'an empty --context': [{ ...withUser({ token: 't' }), flags: { context: '' } }, bearer('t')],
  'anchors, repeated keys and old booleans': [{ files: { 'kube/config': YAML } }, bearer('t')],
  'UTF-16': [{ files: { 'kube/config': Buffer.from(`\ufeff${YAML}`, 'utf16le') } }, bearer('t')],

  'a server with no scheme': [withCluster({ server: `127.0.0.1:${ports.http}` }), {}],
  'a name with no scheme': [withCluster({ server: `localhost:${ports.http}` }), {}],
  'plain HTTP': [
    withPlugin({}, [], { user: { as: 'bob' }, cluster: { server: `http://127.0.0.1:${ports.http}` } }),
    { 'impersonate-user': ['bob'] },
  ],
  "a login in the server's URL": [
    withCluster({ server: `https://me:p%40ss@127.0.0.1:${ports.https}` }),
    { authorization: [`Basic ${btoa('me:p@ss')}`] },
  ],

  'a plugin': [withPlugin({ args: ['a', '$HOME'], env: [{ name: 'ADDED', value: 'v' }] }), bearer('p')],
  'a v1beta1 plugin': [withPlugin({ apiVersion: V1BETA1, interactiveMode: undefined, env: null }), bearer('p')],
  'a plugin in PATH': [withPlugin({ command: 'login', env: [{ name: 'PATH', value: '/usr/bin' }] }), bearer('p')],
  'a plugin that asks about the cluster': [withPlugin({ provideClusterInfo: true }), bearer('p')],
  "a plugin that reads the cluster's extension": [
    withPlugin({ provideClusterInfo: true, apiVersion: V1BETA1 }, undefined, {
      cluster: {
        ...far,
        ...caInFile,
        'tls-server-name': 'localhost',
        'proxy-url': first,
        'disable-compression': true,
        'insecure-skip-tls-verify': false,
        extensions: [
          { name: 'other', extension: { a: 1 } },
          { name: 'client.authentication.k8s.io/exec', extension: { audience: 'me', more: [1, true] } },
        ],
      },
    }),
    { ...bearer('p'), proxy: FIRST },
  ],
  'a certificate from a plugin': [withPlugin({}, [aliceIssued]), { certificate: 'alice' }],
  'a plugin and impersonation': [
    withPlugin({}, [{ ...aliceIssued, token: 'p' }], { user: { as: 'bob' } }),
    { ...bearer('p'), certificate: 'alice', 'impersonate-user': ['bob'] },
  ],
  'a plugin and a token': [withPlugin({}, [], { user: { token: 't' } }), bearer('t')],
  'a plugin and a certificate': [withPlugin({}, [], { user: aliceData }), { certificate: 'alice' }],

  HTTPS_PROXY: [withCluster(far, { HTTPS_PROXY: first, https_proxy: second, HTTP_PROXY: second }), via(FIRST)],
  https_proxy: [withCluster(far, { HTTPS_PROXY: '', https_proxy: first }), via(FIRST)],
  'a proxy with a login and no scheme': [
    withCluster(far, { HTTPS_PROXY: `me:p%40ss@localhost:${ports.first}` }),
    via(`${FIRST} Basic ${btoa('me:p@ss')}`),
  ],
  HTTP_PROXY: [
    withCluster({ server: `http://api.cluster.test:${ports.http}` }, { http_proxy: first, HTTPS_PROXY: second }),
    { proxy: 'first GET' },
  ],
  'proxy-url wins': [withCluster({ ...far, 'proxy-url': first }, { HTTPS_PROXY: second, NO_PROXY: '*' }), via(FIRST)],
  'proxy-url to loopback': [withCluster({ 'proxy-url': first }), via('first CONNECT 127.0.0.1')],
  'HTTPS_PROXY and loopback': [withCluster({}, { HTTPS_PROXY: first }), bearer('t')],
  "a proxy with the cluster's certificate": [
    withCluster({ ...far, 'proxy-url': `https://localhost:${ports.secure}` }),
    via('secure CONNECT api.cluster.test'),
  ],
  SOCKS: [withCluster(far, { HTTPS_PROXY: `socks5://127.0.0.1:${ports.socks}` }), via('socks api.cluster.test')],
};

test.for(Object.entries(ACCEPTED))('the same arrives as from kubectl: %s', async ([, [given, expected]]) => {
  const home = prepare(given);
  expect(await home.kubectl()).toMatchObject({ exitCode: 0 });
  const theirs = home.take();
  const { proxy, ...identity } = expected as any;
  expect(theirs).toMatchObject({ proxies: proxy ? [proxy] : [] });
  expect(theirs.requests).toEqual([identity]);

  await ask(home.connect);
  expect(home.take()).toEqual(theirs);

  // The server records the request, and does not switch protocols. A WebSocket always goes through CONNECT.
  await expect(forward(home.connect())).rejects.toMatchObject({ status: 200 });
  expect(home.take()).toEqual(proxy === 'first GET' ? { ...theirs, proxies: [FIRST] } : theirs);
});

test.for(['kubectl', 'ours'])(
  'an oidc token that has expired is renewed, and stored for the other to use: %s',
  async (first) => {
    const forms: object[] = [];
    const tls = await certificate('issuer');
    const issuer = createServer(tls, (request, response) => {
      const answer = {
        token_endpoint: `https://${request.headers.host}/token`,
        id_token: jwt(4e9),
        refresh_token: 'second',
        access_token: 'a',
      };
      void text(request).then((body) => {
        if (body) forms.push(Object.fromEntries(new URLSearchParams(body)));
        response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
      });
    });
    await once(issuer.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void issuer.close());
    const user = oidc(jwt(1));
    const url = `https://127.0.0.1:${(issuer.address() as any).port}`;
    Object.assign(user['auth-provider'].config, {
      'idp-issuer-url': url,
      'idp-certificate-authority-data': btoa(tls.cert),
      'refresh-token': 'first',
    });
    const home = prepare(withUser(user));

    const clients = [home.kubectl, () => ask(home.connect)];
    for (const client of first === 'kubectl' ? clients : clients.toReversed()) await client();
    expect(home.take().requests).toEqual([bearer(jwt(4e9)), bearer(jwt(4e9))]);
    expect(forms).toMatchObject([{ grant_type: 'refresh_token', refresh_token: 'first' }]);
    expect(readFileSync(home.options.env.KUBECONFIG, 'utf8')).toContain('second');
  },
);

const REFUSED: Record<string, [Case, RegExp]> = {
  'a missing tokenFile': [withUser({ tokenFile: 'missing' }), /token file .*kube\/missing/],
  'an empty tokenFile': [withUser({ tokenFile: 'token' }, { 'kube/token': '' }), /token file .*empty/],
  'a token and a password': [withUser({ token: 't', username: 'me', password: 'p' }), /both token and username/],
  'a certificate with no key': [withUser({ 'client-certificate-data': btoa(alice.cert) }), /no key/],
  'groups with no user': [withUser({ token: 't', 'as-groups': ['g'] }), /nobody to impersonate/],
  'a uid with no user': [withUser({ token: 't', 'as-uid': '7' }), /nobody to impersonate/],
  'groups that are no list': [withUser({ token: 't', as: 'a', 'as-groups': 'g' }), /user "u" in .*: as-groups/],
  'an unknown auth-provider': [withUser({ token: 't', 'auth-provider': { name: 'openstack' } }), /"openstack"/],
  'an oidc token that has expired': [withUser(oidc(jwt(1))), /"oidc" has no valid token/],
  'a user that is not defined': [{ files: { 'kube/config': { ...config(), users: [] } } }, /"u" is not defined/],
  'a user twice in a file': [{ files: { 'kube/config': { ...config(), users: [...users, ...users] } } }, /twice/],
  'a broken file among good ones': [merged('a:b', { a: config(), b: 'users: [' }), /cannot read .*\/b: /],
  'two authorities': [withCluster({ 'certificate-authority': 'config' }), /both certificate-authority/],
  'a proxy-url with no scheme': [withCluster({ 'proxy-url': `localhost:${ports.first}` }), /proxy-url of cluster "c"/],
  'a plugin and an auth-provider': [withPlugin({}, [], { user: oidc(jwt(4e9)) }), /both exec and auth-provider/],
  'a plugin that is not installed': [
    withPlugin({ command: 'absent', installHint: 'Get it\nfrom us.\n' }),
    /absent was not found; Get it from us\.$/,
  ],
  'a plugin that fails': [withPlugin({}, []), /login ended with exit code 1/],
  'a plugin that needs a terminal': [withPlugin({ interactiveMode: 'Always' }), /not a terminal/],
  'a plugin with nothing to give': [withPlugin({}, [{}]), /neither a token nor/],
  'a plugin that gives no key': [withPlugin({}, [{ token: 'p', clientCertificateData: alice.cert }]), /with its key/],
  'a plugin with a wrong time': [withPlugin({}, [{ token: 'p', expirationTimestamp: 'soon' }]), /not a time/],
  'a v1alpha1 plugin': [withPlugin({ apiVersion: 'client.authentication.k8s.io/v1alpha1' }), /exec\.apiVersion/],
  'a plugin that answers in another version': [
    { files: { ...withPlugin({ apiVersion: V1BETA1 }).files, 'kube/config': withPlugin().files['kube/config'] } },
    /printed .*v1beta1, and the kubeconfig asks for/,
  ],
};

test.for(Object.entries(REFUSED))('nothing is sent, as by kubectl: %s', async ([, [given, why]]) => {
  const home = prepare(given);
  expect(await home.kubectl()).toMatchObject({ exitCode: 1 });
  expect(home.take().requests).toEqual([]);
  const error: any = await ask(home.connect).catch((error: unknown) => error);
  expect(error.message).toMatch(why);
  expect(error.message).not.toContain('\n');
  expect(home.take().requests).toEqual([]);
});

test.for<[string, string, boolean]>([
  ['api.cluster.test', '*', false],
  ['api.cluster.test', 'other.test , CLUSTER.test', false],
  ['api.cluster.test', 'luster.test', true],
  ['api.cluster.test', '.cluster.test', false],
  ['cluster.test', '.cluster.test', true],
  ['api.cluster.test', '*.cluster.test', false],
  ['cluster.test', '*.cluster.test', true],
  ['cluster.test', 'cluster.test:443', false],
  ['cluster.test:6443', 'cluster.test:443', true],
  ['cluster.test', 'other.test cluster.test', true],
  ['cluster.test', 'https://cluster.test,,:443,192.0.2.0/99', true],
  ['192.0.2.7', '192.0.2.0/24', false],
  ['192.0.2.7', '192.0.2.8/29,::/0', true],
  ['192.0.2.7:6443', '192.0.2.7:6443', false],
  ['192.0.2.7', '2.7', true],
  ['[2001:db8::7]', '2001:db8::/32', false],
  ['[2001:db8::7]', '2001:DB8:0::7', false],
  ['[2001:db8::7]', '[2001:db8::7]:443', false],
  ['[2001:db8::7]', '[2001:db8::7]:80', true],
  ['localhost', '', false],
  ['api.localhost', '', true],
  ['127.8.9.1', '', false],
  ['[::1]', '', false],
])('%s with no_proxy="%s" is proxied: %s', async ([host, no_proxy, isProxied]) => {
  const home = prepare(
    withCluster({ server: `https://${host}` }, { HTTPS_PROXY: first, no_proxy, GODEBUG: 'netdns=go' }),
  );
  // With no network at all, nothing can leave, and kubectl's error tells which way it tried. We only choose.
  const { stderr } = await execa('unshare', ['-n', KUBECTL, ...home.args], home.options);
  expect(stderr).toContain('dial tcp');
  expect(stderr.includes('proxyconnect')).toBe(isProxied);
  expect(home.connect().proxyUrl).toBe(isProxied ? `${first}/` : undefined);
});

describe('a plugin', () => {
  test('runs again after a 401, as for kubectl, and the request is repeated', async () => {
    const home = prepare(withPlugin({}, [{ token: 'stale' }, { token: 'fresh' }]));
    await home.kubectl();
    const { plugin } = home.take();
    expect(plugin).toHaveLength(2);
    const repeated = { requests: [bearer('stale'), bearer('fresh')], proxies: [], plugin };
    await ask(home.connect);
    expect(home.take()).toEqual(repeated);
    await expect(forward(home.connect())).rejects.toMatchObject({ status: 200 });
    expect(home.take()).toEqual(repeated);
  });

  test('runs once for many requests, and once more for all their refusals', async () => {
    const home = prepare(withPlugin({}, [{ token: 'stale' }, { token: 'fresh' }]));
    const connection = home.connect();
    await Promise.all(Array.from({ length: 10 }, () => ask(() => connection)));
    await expect(forward(connection)).rejects.toMatchObject({ status: 200 });
    expect(home.take().plugin).toHaveLength(2);
  });

  test('is not run again until its credentials expire, and a new certificate is then used', async () => {
    const expirationTimestamp = new Date(Date.now() + 3_600_000).toISOString();
    const home = prepare(withPlugin({}, [{ token: 'p', expirationTimestamp }, aliceIssued]));
    const connection = home.connect();
    for (const minutes of [0, 50, 20, 600]) {
      passMinutes(minutes);
      await ask(() => connection);
    }
    const { requests, plugin } = home.take();
    expect(requests).toEqual([bearer('p'), bearer('p'), { certificate: 'alice' }, { certificate: 'alice' }]);
    expect(plugin).toHaveLength(2);
  });

  test('does not hold up the event loop', async () => {
    const { files } = withPlugin();
    const waiting = `#!/bin/sh\ntouch ~/started\nuntil [ -e ~/go ]; do sleep 0.05; done\ncat ~/reply-1`;
    const home = prepare({ files: { ...files, 'kube/bin/login': waiting } });
    const asked = ask(home.connect);
    await vi.waitUntil(() => existsSync(join(home.options.env.HOME, 'started')), 60_000);
    home.write('go', '');
    await asked;
    expect(home.take().requests).toEqual([bearer('p')]);
  });

  test.for(['Never', 'IfAvailable', 'Always'])('has the terminal as under kubectl: %s', async (interactiveMode) => {
    const home = prepare(withPlugin({ interactiveMode }));
    const inTerminal = async (...command: string[]) => {
      const line = command.map((word) => `'${word}'`).join(' ');
      const { stdout } = await execa('script', ['-qc', line, '/dev/null'], home.options);
      expect(stdout).toContain('Open the login page');
      return home.take().plugin;
    };
    const theirs = await inTerminal(KUBECTL, ...home.args);
    expect(theirs).toMatchObject([{ terminal: interactiveMode !== 'Never' }]);
    expect(await inTerminal(process.execPath, CLI, 'cancel', '-l', 'a=b')).toEqual(theirs);
  });
});

function passMinutes(minutes: number) {
  vi.setSystemTime(Date.now() + minutes * 60_000);
  onTestFinished(() => void vi.useRealTimers());
}

test('a token file is read again after a 401 and within a minute, and the last token outlasts the file', async () => {
  const home = prepare(withUser({ tokenFile: 'token' }, { 'kube/token': 'stale' }));
  const connection = home.connect();
  await connection.credentials();
  for (const token of ['second', 'third', '']) {
    home.write('kube/token', token);
    await ask(() => connection);
    passMinutes(1);
  }
  expect(home.take().requests).toEqual(['stale', 'second', 'third', 'third'].map(bearer));
});

test('a new login is taken from the kubeconfig after a 401', async () => {
  const home = prepare(withUser({ token: 'stale' }));
  const connection = home.connect();
  home.write('kube/config', config({ token: 'fresh' }));
  await ask(() => connection);
  expect(home.take().requests).toEqual([bearer('stale'), bearer('fresh')]);
});

test("the library's tokenFile provider is still served", async () => {
  const home = prepare({ files: { token: 'f' } });
  const tokenFile = join(home.options.env.HOME, 'token');
  home.write('kube/config', config({ 'auth-provider': { name: 'tokenFile', config: { tokenFile } } }));
  await ask(home.connect);
  expect(home.take().requests).toEqual([bearer('f')]);
});
