// The five writes that the operator's promises take, sent blindly, with no cache, no queue, no decision and no log.
// It shows what those writes cost, whoever makes them.
import { watch, write, writeAndRead } from './wire.mjs';

const API_VERSION = 'projectrun.dev/v1alpha1';
const now = () => `${new Date().toISOString().slice(0, 19)}Z`;
const jobsOf = ({ namespace }) => `/apis/batch/v1/namespaces/${namespace}/jobs`;

function report(run, job, fields, conditions) {
  const { namespace, name, uid, resourceVersion } = run.metadata;
  const stamp = { reason: fields.reason, lastTransitionTime: now(), observedGeneration: 1 };
  const status = {
    observedGeneration: 1,
    jobName: name,
    jobUid: job.uid,
    ...fields,
    conditions: Object.entries(conditions).map(([type, status]) => ({ type, status, ...stamp })),
  };
  const body = { ...run, metadata: { namespace, name, uid, resourceVersion }, status };
  return writeAndRead('PUT', `/apis/${API_VERSION}/namespaces/${namespace}/projectruns/${name}/status`, body);
}

async function launch(run) {
  const { namespace, name, uid } = run.metadata;
  const labels = { 'projectrun.dev/run': name, 'projectrun.dev/run-uid': uid, 'projectrun.dev/role': 'main' };
  const ownerReferences = [{ apiVersion: API_VERSION, kind: 'ProjectRun', name, uid, controller: true }];
  const metadata = { namespace, name, labels, ownerReferences, finalizers: ['projectrun.dev/record'] };
  const template = {
    metadata: { labels },
    spec: { containers: [{ ...run.spec, name: 'main' }], restartPolicy: 'Never' },
  };
  const job = await writeAndRead('POST', jobsOf(metadata), { metadata, spec: { backoffLimit: 0, template } });
  const fields = { phase: 'Pending', reason: 'Starting', message: 'waiting for the pod to start' };
  const recorded = await report(run, job.metadata, fields, { Finished: 'False', Ready: 'False', Reconciling: 'True' });
  await write('PATCH', `${jobsOf(metadata)}/${name}`, { metadata: { finalizers: null } });
  return recorded;
}

async function finish(run, job) {
  const { namespace, name, uid } = run.metadata;
  const news = { reason: 'Completed', message: 'the run completed' };
  const conditions = { SuccessCriteriaMet: 'True', Complete: 'True', Finished: 'True', Ready: 'True' };
  await report(run, job, { phase: 'Succeeded', ...news, finishTime: now(), exitCode: 0, attempts: 1 }, conditions);
  const involvedObject = { apiVersion: API_VERSION, kind: 'ProjectRun', namespace, name, uid };
  const event = { metadata: { name }, involvedObject, type: 'Normal', ...news };
  await write('POST', `/api/v1/namespaces/${namespace}/events`, event);
}

const launches = new Map();
watch('/apis/batch/v1/jobs', async ({ object: { metadata, status } }) => {
  const launched = launches.get(metadata.name);
  if (!status.succeeded || !launches.delete(metadata.name)) return;
  await finish(await launched, metadata);
});
watch(`/apis/${API_VERSION}/projectruns`, ({ type, object: run }) => {
  if (type === 'ADDED') launches.set(run.metadata.name, launch(run));
});
