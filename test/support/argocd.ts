import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { parse } from 'yaml';
import { ROOT } from '../harness/index.js';
import { lua } from './gitops.tools.js';

const settings = parse(readFileSync(join(ROOT, 'manifests/argocd/argocd-cm.yaml'), 'utf8')).data;

function luaLiteral(value: any): string {
  if (typeof value === 'string') return `"${[...Buffer.from(value)].map((byte) => `\\${byte}`).join('')}"`;
  if (value == null) return 'nil';
  if (typeof value !== 'object') return String(value);
  const entries = Array.isArray(value)
    ? value.map(luaLiteral)
    : Object.entries(value).map(([key, item]) => `[${luaLiteral(key)}]=${luaLiteral(item)}`);
  return `{${entries.join(',')}}`;
}

/** Runs the shipped health check as Argo CD does, but with `obj` as its only global: any use of a library fails. */
export async function argoHealth(object: any) {
  const input = `
    local check = assert(loadstring(${luaLiteral(settings[`resource.customizations.health.projectrun.dev_${object.kind}`])}))
    local health = setfenv(check, { obj = ${luaLiteral(object)} })()
    io.write(health.status, " ", health.message)`;
  const { stdout } = await execa(lua.bin('lua5.1'), ['-'], { input, env: lua.env });
  const [status, ...words] = stdout.split(' ');
  return { status, message: words.join(' ') };
}
