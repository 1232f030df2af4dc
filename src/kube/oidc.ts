import { readFileSync, writeFileSync } from 'node:fs';
import { isMap, isSeq, parseDocument } from 'yaml';
import { HttpClient } from './http.js';
import type { User } from './kubeconfig-file.js';
import { isMapping, type Mapping } from './objects.js';
import { proxyFromEnv } from './proxy-choice.js';

/** A token is renewed this long before it expires: longer than credentials are kept. */
const MARGIN_SECONDS = 40;

type Settings = Partial<Record<string, string>>;

/** Renews the `oidc` auth-provider's token, and stores it as kubectl does. The library's own renewal always throws. */
export async function renewIfExpired(
  { 'auth-provider': provider, definedIn }: User,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const settings = (provider?.config ?? {}) as Settings;
  const {
    'refresh-token': refreshToken,
    'idp-issuer-url': issuer,
    'client-id': id = '',
    'client-secret': secret,
  } = settings;
  if (!refreshToken || !issuer || !definedIn || expiryOf(settings['id-token']) > Date.now() / 1000 + MARGIN_SECONDS)
    return;

  const { token_endpoint: endpoint } = await ask(
    `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`,
    settings,
    env,
  );
  const form = {
    grant_type: 'refresh_token',
    refresh_token: refreshToken,
    client_id: id,
    ...(secret && { client_secret: secret }),
  };
  const { id_token: token, refresh_token: next = refreshToken } = await ask(String(endpoint), settings, env, form);
  if (typeof token !== 'string') throw new Error(`${issuer} gave no id_token for the refresh token; log in again`);
  const renewed = { 'id-token': token, 'refresh-token': String(next) };
  Object.assign(settings, renewed);
  store(definedIn, renewed);
}

function expiryOf(token = ''): number {
  const [, claims = ''] = token.split('.');
  return Number(/"exp": *(\d+)/.exec(Buffer.from(claims, 'base64url').toString())?.[1] ?? 0);
}

async function ask(
  address: string,
  settings: Settings,
  env: NodeJS.ProcessEnv,
  form?: Record<string, string>,
): Promise<Mapping> {
  const url = new URL(address);
  const { 'idp-certificate-authority': file, 'idp-certificate-authority-data': data } = settings;
  const http = new HttpClient(url.origin, { idleMs: 1000, proxyUrl: proxyFromEnv(url, env) });
  http.useTls({ ca: data ? Buffer.from(data, 'base64') : file && readFileSync(file) });
  const { statusCode, text } = await http.send({
    method: form ? 'POST' : 'GET',
    path: url.pathname + url.search,
    headers: { accept: 'application/json', ...(form && { 'content-type': 'application/x-www-form-urlencoded' }) },
    body: form && String(new URLSearchParams(form)),
    timeoutMs: 15_000,
  });
  const answer: unknown = statusCode === 200 ? JSON.parse(text) : undefined;
  if (isMapping(answer)) return answer;
  throw new Error(`${url.origin} refused to renew the oidc token, with status ${statusCode}; log in again`);
}

/** A refresh token may be good for one use only, so kubectl must get the next one. */
function store({ path, name }: NonNullable<User['definedIn']>, values: Record<string, string>): void {
  const document = parseDocument(readFileSync(path, 'utf8'), { uniqueKeys: false });
  const users = document.get('users');
  const entry = isSeq(users) ? users.items.find((item) => isMap(item) && String(item.get('name')) === name) : undefined;
  if (!isMap(entry)) return;
  for (const [key, value] of Object.entries(values)) entry.setIn(['user', 'auth-provider', 'config', key], value);
  // kubectl takes a file that starts with a brace for JSON.
  const isJson = isMap(document.contents) && document.contents.flow === true;
  writeFileSync(path, isJson ? JSON.stringify(document, null, 2) : document.toString({ lineWidth: 0 }));
}
