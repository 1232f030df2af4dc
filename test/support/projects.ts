import type { Readable } from 'node:stream';
import { stringify } from 'yaml';
import { BUSYBOX } from '../harness/addresses.js';
import type { Namespace } from '../harness/namespace.js';
import { until } from '../harness/until.js';

/** An MLproject on busybox, with one entry point. */
export const mlproject = (command: string, parameters: object = {}, fields: object = {}) =>
  stringify({ docker_env: { image: BUSYBOX }, entry_points: { main: { command, parameters } }, ...fields });

/** Collects what a running program prints, so that a test can wait for it. */
export function listenTo(stream: Readable | null) {
  let heard = '';
  stream!.on('data', (chunk) => (heard += String(chunk)));
  return (text: string) => until(`the program to print "${text}"`, () => Promise.resolve(heard.includes(text)));
}

/** The ConfigMaps in which the command line sent the code of a sweep or a schedule. */
export const uploadsOf = async (ns: Namespace, name: string) =>
  (await ns.list('ConfigMap')).filter(({ metadata }) => new RegExp(`^${name}-.*-upload$`).test(metadata.name));
