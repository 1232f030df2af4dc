import { once } from 'node:events';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { credentials, ROOT, scratchDir, serviceAccountToken, standInKubelet, useNamespace } from '../harness/index.js';
import { python } from '../harness/tools/pinned.js';
import { newPython } from '../support/distributed.tools.js';
import { rayCluster } from '../support/ray.js';

const ns = useNamespace();
const kubelet = standInKubelet(ns);

test.concurrent(
  'under Python 3.13 it takes an authority with no extensions, and still verifies the server',
  async ({ onTestFinished }) => {
    const cwd = scratchDir('authority');
    const openssl = (line: string) => execa('openssl', line.split(' '), { cwd });
    const newKey = '-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes';
    for (const name of ['ca', 'other'])
      await openssl(`req -x509 ${newKey} -subj /CN=${name} -keyout ${name}.key -out ${name}.crt`);
    await openssl(`req ${newKey} -subj /CN=server -keyout key -out request`);
    writeFileSync(join(cwd, 'names'), 'subjectAltName=IP:127.0.0.1');
    await openssl('x509 -req -in request -CA ca.crt -CAkey ca.key -set_serial 1 -extfile names -out cert');
    writeFileSync(join(cwd, 'token'), 'token');
    const [key, cert] = ['key', 'cert'].map((file) => readFileSync(join(cwd, file)));
    const server = createServer({ key, cert }, (_, response) => response.end('{"data": {"state": "read"}}'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());

    const script = 'import pathlib, provider; print(provider.ConfigMap("/", pathlib.Path()).read()["state"])';
    const read = async (KUBERNETES_SERVICE_HOST: string) => {
      const env = {
        KUBERNETES_SERVICE_HOST,
        KUBERNETES_SERVICE_PORT: String((server.address() as any).port),
        PYTHONPATH: join(ROOT, 'src/features/ray'),
      };
      return (await execa(newPython.bin('python'), ['-B', '-c', script], { cwd, env, all: true, reject: false })).all;
    };
    expect(await read('127.0.0.1')).toBe('read');
    expect(await read('localhost')).toContain('Hostname mismatch');
    copyFileSync(join(cwd, 'other.crt'), join(cwd, 'ca.crt'));
    expect(await read('127.0.0.1')).toContain('CERTIFICATE_VERIFY_FAILED');
  },
);

/** Runs the provider on the files that the head would have mounted, under the head's service account. */
async function startProvider(head: any, signal: AbortSignal) {
  const dir = scratchDir('provider');
  const { sources } = head.spec.volumes.find((volume: any) => volume.name.endsWith('autoscaler')).projected;
  const { data } = await ns.get('ConfigMap', sources[0].configMap.name);
  const token = await serviceAccountToken(ns, head.spec.serviceAccountName);
  const write = (name: string, text: string) => writeFileSync(join(dir, name), text);
  for (const [name, text] of Object.entries<string>({ ...data, token, 'ca.crt': credentials().ca })) write(name, text);

  const configFile = join(dir, 'autoscaling.json');
  const config = () => JSON.parse(readFileSync(configFile, 'utf8'));
  const { hostname, port } = new URL(credentials().server);
  const env = {
    PYTHONPATH: dir,
    KUBERNETES_SERVICE_HOST: hostname,
    KUBERNETES_SERVICE_PORT: port,
    PROJECTRUN_POD_IP: head.status.podIP,
  };
  const settings = JSON.stringify({ ...config().provider, credentials: dir, config_file: configFile });
  const script = join(import.meta.dirname, 'fixtures/drive_provider.py');
  const child = execa(python.bin('python'), [script, settings], {
    env,
    cancelSignal: signal,
    reject: false,
    stderr: 'inherit',
  });
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  const call = async (...words: unknown[]) => {
    child.stdin.write(`${JSON.stringify(words)}\n`);
    const { value, error } = JSON.parse((await answers.next()).value);
    if (error) throw new Error(error);
    return value;
  };
  return { call, config, write, token, nodes: () => call('non_terminated_nodes', {}) };
}

test.concurrent('the provider and the operator lose no request between them', async () => {
  const cluster = rayCluster(ns, 'provided');
  const head = await cluster.launch(kubelet, { autoscale: true, workerGroups: [{ name: 'cpu', maxReplicas: 3 }] });
  const { call, nodes, config, write, token } = await startProvider(head, ns.signal);
  const exchange = config().provider.config_map.split('/').at(-1);
  const published = (text: string) => ns.waitFor('ConfigMap', exchange, ({ data }) => data.state.includes(text));

  // Ray must read the bounds before it decides.
  expect(await nodes()).toEqual(['ray.head']);
  expect(await call('safe_to_scale')).toBe(false);
  expect(config()).toMatchObject({ max_workers: 3, available_node_types: { cpu: { min_workers: 0, max_workers: 3 } } });
  await nodes();
  expect(await call('safe_to_scale')).toBe(true);

  await call('create_node', {}, { 'ray-user-node-type': 'cpu' }, 2);
  await call('post_process');
  const [first, second] = await cluster.workers(1, 2);
  const { status } = await kubelet.start(first);
  await published(status.podIP);
  expect(await nodes()).toEqual(['ray.head', first.metadata.name, second.metadata.name]);
  expect(await call('internal_ip', first.metadata.name)).toBe(status.podIP);
  expect(await call('node_tags', second.metadata.name)).toMatchObject({ 'ray-node-status': 'waiting' });

  // A request whose write fails is sent again, with the token of that time, and nothing is decided meanwhile.
  await call('terminate_node', first.metadata.name);
  write('token', 'expired');
  await expect(call('post_process')).rejects.toThrow('401');
  write('token', token);
  expect(await nodes()).toEqual(['ray.head', second.metadata.name]);
  expect(await call('safe_to_scale')).toBe(false);
  await cluster.workers(2);
  await published('"acknowledged":2');
  await nodes();
  expect(await call('safe_to_scale')).toBe(true);

  await cluster.edit({ maxReplicas: 5 });
  await published('"max":5');
  await nodes();
  expect(config().available_node_types.cpu.max_workers).toBe(5);
});
