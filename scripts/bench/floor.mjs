// The least that a run controller can do: make the Job, say so, and say when it has finished.
// It survives no fault, and is what the operator is measured against.
import { watch, write } from './wire.mjs';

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
