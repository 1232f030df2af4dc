// The least that a run controller can do: make the Job, say so, and say when it has finished.
// It survives no fault, and is what the operator is measured against.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';

const { server, ca, token } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const agent = new Agent({ ca, keepAlive: true, maxSockets: 32 });

function send(method, path, body) {
  const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
  const headers = { authorization: `Bearer ${token}`, 'content-type': type };
  return new Promise((resolve) =>
    request(server + path, { method, headers, agent }, resolve).end(JSON.stringify(body)),
  );
}

async function write(method, path, body) {
  const response = await send(method, path, body);
  if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${response.statusCode}`);
  response.resume();
}

// The API server ends a watch that falls behind, so even this has to resume.
async function watch(path, onEvent) {
  for (let version = '0'; ;) {
    for await (const line of createInterface(await send('GET', `${path}?watch=true&resourceVersion=${version}`))) {
      const event = JSON.parse(line);
      version = event.object.metadata.resourceVersion;
      onEvent(event);
    }
  }
}

const report = ({ namespace, name }, phase) =>
  write('PATCH', `/apis/floor.test/v1/namespaces/${namespace}/runs/${name}/status`, { status: { phase } });

async function launch({ metadata: { namespace, name }, spec }) {
  const template = { spec: { containers: [{ ...spec, name: 'main' }], restartPolicy: 'Never' } };
  await write('POST', `/apis/batch/v1/namespaces/${namespace}/jobs`, { metadata: { name }, spec: { template } });
  await report({ namespace, name }, 'Pending');
}

const launches = new Map();
watch('/apis/batch/v1/jobs', async ({ object: job }) => {
  if (!job.status.succeeded) return;
  await launches.get(job.metadata.name);
  await report(job.metadata, 'Succeeded');
});
watch('/apis/floor.test/v1/runs', ({ type, object: run }) => {
  if (type === 'ADDED') launches.set(run.metadata.name, launch(run));
});
