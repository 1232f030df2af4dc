import { createHash } from 'node:crypto';
import { afterEach, expect, test, vi } from 'vitest';
import { engineOptions } from '../../../src/image/engine.js';
import { useFolders } from '../../support/folders.js';

const id = (name: string) => createHash('sha256').update(name).digest('hex');
const context = (name: string, Host: string) => ({
  [`contexts/meta/${id(name)}/meta.json`]: JSON.stringify({ Endpoints: { docker: { Host } } }),
});
const home = useFolders()({
  'config.json': '{"currentContext": "desk"}',
  ...context('desk', 'unix:///desk.sock'),
  ...context('remote', 'tcp://engine.test:2376'),
  [`contexts/tls/${id('remote')}/docker/ca.pem`]: 'authority',
});
afterEach(() => vi.unstubAllEnvs());

function optionsUnder(env: object) {
  const all = { DOCKER_CONFIG: home, DOCKER_HOST: '', DOCKER_CONTEXT: '', ...env };
  for (const [name, value] of Object.entries(all)) vi.stubEnv(name, value);
  return engineOptions();
}

test('DOCKER_HOST wins over DOCKER_CONTEXT, and that over the current context', () => {
  expect(optionsUnder({})).toEqual({ socketPath: '/desk.sock' });
  expect(optionsUnder({ DOCKER_CONTEXT: 'remote' })).toEqual({
    protocol: 'https',
    host: 'engine.test',
    port: '2376',
    ca: Buffer.from('authority'),
  });
  expect(optionsUnder({ DOCKER_CONTEXT: 'remote', DOCKER_HOST: 'unix:///own.sock' })).toEqual({});
  expect(() => optionsUnder({ DOCKER_CONTEXT: 'gone' })).toThrow('Docker context "gone" does not exist');
});
