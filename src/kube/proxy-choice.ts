import { BlockList, isIP } from 'node:net';
import { domainToASCII } from 'node:url';
import { KubeconfigError } from './errors.js';

const NEVER_PROXIED = ['127.0.0.0/8', '::1'];

/** The proxy that Go, and so kubectl, takes from the environment. undici's rules know no CIDRs, and proxy loopback. */
export function proxyFromEnv(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const isSet = (name: string): boolean => Boolean(env[name]);
  const isTls = server.protocol === 'https:';
  const variable = (isTls ? ['HTTPS_PROXY', 'https_proxy'] : ['HTTP_PROXY', 'http_proxy']).find(isSet);
  if (!variable) return undefined;

  const host = withoutBrackets(server.hostname);
  const port = server.port || (isTls ? '443' : '80');
  const exempt = [...NEVER_PROXIED, ...([env.NO_PROXY, env.no_proxy].find(Boolean) ?? '').split(',')];
  if (host === 'localhost' || exempt.some((entry) => covers(entry.trim().toLowerCase(), host, port))) return undefined;
  const value = env[variable] ?? '';
  return checkedProxy(value.includes('://') ? value : `http://${value}`, variable);
}

/** The message leaves the value out, since it may hold a password. */
export function checkedProxy(value: string, where: string): string {
  if (/^(?:https?|socks(?:4a?|5h?)?):\/\/[^/]/i.test(value) && URL.canParse(value)) return new URL(value).href;
  throw new KubeconfigError(`${where} is not a proxy's URL; write http://, https:// or socks5://, then HOST:PORT`);
}

export function withoutBrackets(hostname: string): string {
  return hostname.replace(/^\[|\]$/g, '');
}

/** Whether one entry of NO_PROXY covers the server. One that makes no sense covers nothing. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return isWithin(host, network, Number(bits));

  const [, name = entry, onlyPort] = /^(\[.+\]|[^:]+):(\d*)$/.exec(entry) ?? [];
  if (onlyPort && onlyPort !== port) return false;
  const address = name === entry ? name : withoutBrackets(name);
  if (isIP(address) || isIP(host)) return isWithin(host, address);

  const domain = domainToASCII(name.replace(/^\*?\./, ''));
  const isForSubdomainsOnly = /^\*?\./.test(name);
  return domain !== '' && (host.endsWith(`.${domain}`) || (host === domain && !isForSubdomainsOnly));
}

function isWithin(host: string, network: string, bits?: number): boolean {
  const [family, most] = isIP(network) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (!isIP(network) || isIP(host) !== isIP(network) || (bits ?? most) > most) return false;
  const range = new BlockList();
  range.addSubnet(network, bits ?? most, family);
  return range.check(host, family);
}
