import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { MlflowClient } from '../../src/features/tracking/client.js';
import { Transport } from '../../src/features/tracking/transport.js';
import { trackingSettings } from '../../src/features/tracking/settings.js';
import { credentials, freePort, scratchDir, shellRun, startServer, useNamespace } from '../harness/index.js';
import { startMlflowProxy } from '../support/mlflow-proxy.js';
import { untrackedFor } from '../support/mlflow.js';
import { mlflowServer, mlflowServerOptions } from '../support/mlflow.tools.js';

beforeAll(() => mlflowServer.start());

function clientOf(trackingUri: string, env: Record<string, string> = {}) {
  return new MlflowClient(new Transport(trackingSettings({ trackingUri }, env)!.connection, () => true));
}

const defaultExperiment = async (...args: Parameters<typeof clientOf>) =>
  (await clientOf(...args).experimentById('0'))?.name;

async function proxyForTest(...args: Parameters<typeof startMlflowProxy>) {
  const proxy = await startMlflowProxy(...args);
  onTestFinished(() => proxy.stop());
  return proxy;
}

describe("MLflow's own password check", () => {
  // What the server starts with.
  const admin = { MLFLOW_TRACKING_USERNAME: 'admin', MLFLOW_TRACKING_PASSWORD: 'password1234' };
  let server: Awaited<ReturnType<typeof startServer>>;
  let password = 'not-the-password';
  beforeAll(async () => {
    const env = { MLFLOW_FLASK_SERVER_SECRET_KEY: 'test' };
    server = await startServer('mlflow-auth', mlflowServerOptions(await freePort(), ['--app-name', 'basic-auth'], env));
  });
  afterAll(() => server.stop());
  const ns = useNamespace({
    operator: () => ({ env: { PROJECTRUN_TRACKING_URI: server.url, ...admin, MLFLOW_TRACKING_PASSWORD: password } }),
  });

  test('a run waits for the right password, which neither its pod nor its status then holds', async () => {
    await ns.create(shellRun('locked', 'true', { tracking: {} }));
    const { status } = await ns.waitForRun('locked', untrackedFor('Unauthorized'));
    expect(status).toMatchObject({ reason: 'WaitingForTracking' });
    expect(status.message).toContain("does not accept the operator's credentials");

    password = admin.MLFLOW_TRACKING_PASSWORD;
    await ns.restartOperator();
    const pods = await ns.waitForPods('locked', (found) => found.length > 0);
    const visible = JSON.stringify([pods, ns.history('locked'), await ns.events('locked'), await ns.operatorLog()]);
    expect(visible).toContain('MLFLOW_RUN_ID');
    expect(visible).not.toMatch(new RegExp(`${password}|not-the-password|${btoa(`admin:${password}`)}`));
  });

  test('takes the password from the URI too', async () => {
    expect(await defaultExperiment(server.url.replace('//', '//admin:password1234@'))).toBe('Default');
  });

  test('tells an account that may only read from a wrong password', async () => {
    const reader = { username: 'reader', password: 'reads-änd-no:more' };
    const { connection } = trackingSettings({ trackingUri: server.url }, admin)!;
    await new Transport(connection, () => true).post('users/create', reader);
    const env = { MLFLOW_TRACKING_USERNAME: reader.username, MLFLOW_TRACKING_PASSWORD: reader.password };
    await expect(clientOf(server.url, env).createRun('0', 0, {})).rejects.toMatchObject({ reason: 'Forbidden' });
  });
});

describe('a proxy in front of MLflow', () => {
  const { certFile, keyFile } = credentials();
  const pair = { cert: readFileSync(certFile), key: readFileSync(keyFile) };

  test('gets the token', async () => {
    const proxy = await proxyForTest();
    await defaultExperiment(proxy.url, { MLFLOW_TRACKING_TOKEN: 'abc\n' });
    expect(proxy.calls.map(({ headers }) => headers.authorization)).toEqual(['Bearer abc']);
  });

  test('has its certificate checked, unless that is turned off', async () => {
    const { url } = await proxyForTest(pair);
    await expect(defaultExperiment(url)).rejects.toMatchObject({ reason: 'CertificateRejected' });
    expect(await defaultExperiment(url, { MLFLOW_TRACKING_SERVER_CERT_PATH: certFile })).toBe('Default');
    expect(await defaultExperiment(url, { MLFLOW_TRACKING_INSECURE_TLS: 'True' })).toBe('Default');
  });

  test('gets the client certificate', async () => {
    const { url } = await proxyForTest({ ...pair, ca: pair.cert, requestCert: true });
    const identity = join(scratchDir('tls'), 'client.pem');
    writeFileSync(identity, Buffer.concat([pair.key, pair.cert]));
    const trusting = { MLFLOW_TRACKING_SERVER_CERT_PATH: certFile };
    await expect(defaultExperiment(url, trusting)).rejects.toThrow(url);
    expect(await defaultExperiment(url, { ...trusting, MLFLOW_TRACKING_CLIENT_CERT_PATH: identity })).toBe('Default');
  });

  test.for([
    { status: 200, body: '<html>Sign in</html>' },
    { status: 302, body: '' },
    { status: 404, body: 'default backend' },
  ])('is not taken for MLflow when it answers $status by itself', async (answer) => {
    const proxy = await proxyForTest();
    proxy.intercept([''], () => answer);
    await expect(defaultExperiment(proxy.url)).rejects.toThrow("not as MLflow's API does");
  });

  test('that hangs is waited for once, not once for each run', async () => {
    const proxy = await proxyForTest();
    proxy.intercept([''], () => 'silence');
    const client = clientOf(proxy.url, { MLFLOW_HTTP_REQUEST_TIMEOUT: '1' });
    await expect(client.experimentById('0')).rejects.toThrow('did not answer within 1s');
    await expect(client.experimentById('1')).rejects.toThrow('did not answer within 1s');
    expect(proxy.calls.filter(({ text }) => text.includes('experiment_id=1'))).toEqual([]);
  });

  test('that is down is named', async () => {
    const proxy = await startMlflowProxy();
    proxy.stop();
    await expect(defaultExperiment(proxy.url)).rejects.toThrow(`cannot reach MLflow at ${proxy.url} (ECONNREFUSED)`);
  });

  test('hears nothing from a replica that is no longer leading', async () => {
    const proxy = await proxyForTest();
    const { connection } = trackingSettings({ trackingUri: proxy.url }, {})!;
    await expect(new MlflowClient(new Transport(connection, () => false)).deleteRun('a')).rejects.toThrow('leading');
    expect(proxy.calls).toEqual([]);
  });
});
