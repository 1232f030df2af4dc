import { afterEach, expect, test, vi } from 'vitest';
import { credentialsFor } from '../../../src/image/config.js';
import { useFolders } from '../../support/folders.js';

const folder = useFolders();
const helpers = folder({
  'docker-credential-echo': '#!/bin/sh\nread -r host; echo "{\\"Username\\":\\"$1\\",\\"Secret\\":\\"$host\\"}"',
  'docker-credential-token': `#!/bin/sh\necho '{"Username":"<token>","Secret":"t"}'`,
  'docker-credential-empty': '#!/bin/sh\necho credentials not found in native keychain; exit 1',
  'docker-credential-locked': '#!/bin/sh\necho the keychain is locked >&2; exit 1',
});
afterEach(() => vi.unstubAllEnvs());

function lookUp(config: object | string, image: string) {
  vi.stubEnv('DOCKER_CONFIG', folder({ 'config.json': typeof config === 'string' ? config : JSON.stringify(config) }));
  vi.stubEnv('PATH', helpers);
  const { serveraddress, ...credentials } = credentialsFor(image) as any;
  return credentials;
}

const login = { auth: btoa('user:pass:word') };
const saved = { username: 'user', password: 'pass:word' };

test.for<[string, object, string, object]>([
  ['a login', { auths: { 'r.test:5000': login } }, 'r.test:5000/a', saved],
  ['a login under a URL', { auths: { 'https://r.test/v2/': login } }, 'r.test/a', saved],
  ['Docker Hub', { auths: { 'https://index.docker.io/v1/': login } }, 'team/a:1.0', saved],
  ['Docker Hub by name', { auths: { 'https://index.docker.io/v1/': login } }, 'docker.io/team/a', saved],
  ["another registry's login", { auths: { 'r.test': login } }, 'r.test:5000/a', {}],
  ['the store', { credsStore: 'echo' }, 'r.test/a', { username: 'get', password: 'r.test' }],
  ['a helper first', { credsStore: 'echo', credHelpers: { 'r.test': 'token' } }, 'r.test/a', { identitytoken: 't' }],
  ['a store with nothing', { credsStore: 'empty' }, 'r.test/a', {}],
])('%s', ([, config, image, expected]) => {
  expect(lookUp(config, image)).toEqual(expected);
});

test.for<[object | string, RegExp]>([
  [
    { credsStore: 'locked' },
    /docker-credential-locked, named in .*config.json, failed for r.test: the keychain is locked/,
  ],
  [{ credsStore: 'desktop' }, /docker-credential-desktop.*it is not on PATH/],
  ['{"auths": secret', /config.json is not valid JSON: repair it, or remove it$/],
])('%j is an error', ([config, message]) => {
  expect(() => lookUp(config, 'r.test/a')).toThrow(message);
});
