import { spawnSync } from 'node:child_process';
import type { AuthConfig } from 'dockerode';
import { dockerConfigPath, readDockerConfig } from './docker-config.js';
import { ImageError } from './error.js';
import { registryOf } from './reference.js';

/** What `docker push` would use for this image: the registry's own helper, else the default store, else config.json. */
export function credentialsFor(image: string): AuthConfig {
  const serveraddress = registryOf(image);
  const config = readDockerConfig();
  const helper = config.credHelpers?.[serveraddress] ?? config.credsStore;
  const helped = helper ? askHelper(helper, serveraddress) : undefined;
  if (helped) return { ...helped, serveraddress };

  const hostOf = (address: string): string => address.replace(/^https?:\/\/|\/.*/g, '');
  const [, saved] = Object.entries(config.auths ?? {}).find(([key]) => hostOf(key) === hostOf(serveraddress)) ?? [];
  const { auth, ...fields } = saved ?? {};
  const [username, ...password] = Buffer.from(auth ?? '', 'base64')
    .toString()
    .split(':');
  return { ...fields, ...(auth && { username, password: password.join(':') }), serveraddress };
}

function askHelper(helper: string, registry: string): AuthConfig | undefined {
  const program = `docker-credential-${helper}`;
  const result = spawnSync(program, ['get'], { input: registry, encoding: 'utf8', timeout: 120_000 });
  const fail = (cause: string): never => {
    throw new ImageError(`${program}, named in ${dockerConfigPath('config.json')}, failed for ${registry}: ${cause}`);
  };
  if (result.status === null) {
    const { code, message } = (result.error ?? new Error('it was killed')) as NodeJS.ErrnoException;
    return fail(code === 'ENOENT' ? 'it is not on PATH' : message);
  }
  if (result.status !== 0) {
    const said = `${result.stdout} ${result.stderr}`.trim();
    return said.includes('credentials not found') ? undefined : fail(said);
  }
  try {
    const { Username: username, Secret: secret } = JSON.parse(result.stdout) as { Username: string; Secret: string };
    if (!secret) return undefined;
    return username === '<token>' ? { identitytoken: secret } : { username, password: secret };
  } catch {
    return fail('its answer is not JSON');
  }
}
