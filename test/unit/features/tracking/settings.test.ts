import { expect, test } from 'vitest';
import { trackingSettings } from '../../../../src/features/tracking/settings.js';

const MLFLOW_TRACKING_URI = 'https://mlflow.example/prefix/';
const withEnv = (env: Record<string, string>) => trackingSettings({}, { MLFLOW_TRACKING_URI, ...env })!;

test('there is no server unless one is named', () => {
  expect(trackingSettings({}, {})).toBeUndefined();
  expect(trackingSettings({ trackingUri: '' }, { MLFLOW_TRACKING_URI: '' })).toBeUndefined();
});

test('the flag wins over the variable, and one address serves all until others are given', () => {
  expect(trackingSettings({ trackingUri: 'http://flag:5000/' }, { MLFLOW_TRACKING_URI })).toMatchObject({
    connection: { url: 'http://flag:5000' },
    podUri: 'http://flag:5000',
    uiUrl: 'http://flag:5000',
  });
});

test('credentials in the URI are used, and are in no address', () => {
  const { connection, podUri, uiUrl } = withEnv({ MLFLOW_TRACKING_URI: 'https://me:p%40ss%@mlflow.example/prefix/' });
  expect(connection.authorization).toBe(`Basic ${btoa('me:p@ss%')}`);
  expect(new Set([connection.url, podUri, uiUrl])).toEqual(new Set(['https://mlflow.example/prefix']));
});

test('a password wins over a token, and loses the newline of the file that it came from', () => {
  const env = { MLFLOW_TRACKING_USERNAME: 'me\n', MLFLOW_TRACKING_PASSWORD: ' pass\r\n', MLFLOW_TRACKING_TOKEN: 't' };
  expect(withEnv(env).connection.authorization).toBe(`Basic ${btoa('me: pass')}`);
});

test.for([
  [{ MLFLOW_TRACKING_URI: 'mlflow:5000' }, 'http:// or https://'],
  [{ MLFLOW_TRACKING_URI: 'databricks' }, 'http:// or https://'],
  [{ MLFLOW_TRACKING_URI: 'postgresql://me:secret@db/mlflow' }, 'http:// or https://'],
  [{ KUBE_MLFLOW_TRACKING_URI: 'http://me:secret@mlflow' }, 'KUBE_MLFLOW_TRACKING_URI holds credentials'],
  [{ MLFLOW_TRACKING_PASSWORD: 'secret' }, 'set both or neither'],
  [{ MLFLOW_TRACKING_AWS_SIGV4: 'True' }, 'need Python plug-ins'],
  [{ MLFLOW_TRACKING_AUTH: 'kubernetes' }, 'need Python plug-ins'],
  [{ MLFLOW_TRACKING_INSECURE_TLS: 'yes' }, 'must be true or false'],
  [{ MLFLOW_TRACKING_INSECURE_TLS: '1', MLFLOW_TRACKING_SERVER_CERT_PATH: import.meta.filename }, 'unset one'],
  [{ MLFLOW_TRACKING_CLIENT_CERT_PATH: `${import.meta.filename}.missing` }, 'cannot be read'],
  [{ MLFLOW_HTTP_REQUEST_TIMEOUT: '10s' }, 'whole number of seconds'],
] as const)('refuses %o, without showing a password', ([env, message]) => {
  expect(() => withEnv(env)).toThrow(message);
  expect(() => withEnv(env)).not.toThrow('secret');
});

test('a password with a bare slash is not taken for a path', () => {
  expect(() => withEnv({ MLFLOW_TRACKING_URI: 'http://user:123/secret@mlflow.example' })).toThrow(
    /^(?!.*secret).*percent-encode/,
  );
});
