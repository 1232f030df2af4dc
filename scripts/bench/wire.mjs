// The smallest API client, for the contestants that the operator is measured against.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';

const { server, ca, token } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const agent = new Agent({ ca, keepAlive: true, maxSockets: 32 });

function send(method, path, body) {
  const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
  const headers = { authorization: `Bearer ${token}`, 'content-type': type };
  return new Promise((resolve) =>
    request(server + path, { method, headers, agent }, resolve).end(JSON.stringify(body)),
  );
}

async function checked(method, path, body) {
  const response = await send(method, path, body);
  if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${response.statusCode}`);
  return response;
}

export const write = async (...args) => void (await checked(...args)).resume();
export const writeAndRead = async (...args) => json(await checked(...args));

// The API server ends a watch that falls behind, so even this has to resume.
export async function watch(path, onEvent) {
  for (let version = '0'; ;) {
    for await (const line of createInterface(await send('GET', `${path}?watch=true&resourceVersion=${version}`))) {
      const event = JSON.parse(line);
      version = event.object.metadata.resourceVersion;
      onEvent(event);
    }
  }
}
