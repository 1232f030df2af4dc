// The five writes that the operator's promises take, sent blindly: no cache, no queue, no decision and no log.
// It shows what those writes cost, whoever makes them.
import { watch, write } from './wire.mjs';

const API_VERSION = 'projectrun.dev/v1alpha1';
const now = () => `${new Date().toISOString().slice(0, 19)}Z`;
const jobsOf = ({ namespace }) => `/apis/batch/v1/namespaces/${namespace}/jobs`;

function report(job, fields, conditions) {
  const { namespace, name } = job;
  const stamp = { reason: fields.reason, lastTransitionTime: now(), observedGeneration: 1 };
  const status = {
    observedGeneration: 1,
    jobName: name,
    // It does not read the reply that has the Job's UID. The run's is as long.
    jobUid: job.ownerReferences[0].uid,
    ...fields,
    conditions: Object.entries(conditions).map(([type, status]) => ({ type, status, ...stamp })),
  };
  return write('PATCH', `/apis/${API_VERSION}/namespaces/${namespace}/projectruns/${name}/status`, { status });
}

async function launch({ metadata: { namespace, name, uid }, spec }) {
  const labels = { 'projectrun.dev/run': name, 'projectrun.dev/run-uid': uid, 'projectrun.dev/role': 'main' };
  const ownerReferences = [{ apiVersion: API_VERSION, kind: 'ProjectRun', name, uid, controller: true }];
  const metadata = { namespace, name, labels, ownerReferences, finalizers: ['projectrun.dev/record'] };
  const template = { metadata: { labels }, spec: { containers: [{ ...spec, name: 'main' }], restartPolicy: 'Never' } };
  await write('POST', jobsOf(metadata), { metadata, spec: { backoffLimit: 0, template } });
  const fields = { phase: 'Pending', reason: 'Starting', message: 'waiting for the pod to start' };
  await report(metadata, fields, { Finished: 'False', Ready: 'False', Reconciling: 'True' });
  await write('PATCH', `${jobsOf(metadata)}/${name}`, { metadata: { finalizers: null } });
}

async function finish(job) {
  const { namespace, name, ownerReferences } = job;
  const news = { reason: 'Completed', message: 'the run completed' };
  const conditions = { SuccessCriteriaMet: 'True', Complete: 'True', Finished: 'True', Ready: 'True' };
  await report(job, { phase: 'Succeeded', ...news, finishTime: now(), exitCode: 0, attempts: 1 }, conditions);
  const involvedObject = { apiVersion: API_VERSION, kind: 'ProjectRun', namespace, name, uid: ownerReferences[0].uid };
  const event = { metadata: { name }, involvedObject, type: 'Normal', ...news };
  await write('POST', `/api/v1/namespaces/${namespace}/events`, event);
}

const launches = new Map();
watch('/apis/batch/v1/jobs', async ({ object: { metadata, status } }) => {
  const launched = launches.get(metadata.name);
  if (!status.succeeded || !launches.delete(metadata.name)) return;
  await launched;
  await finish(metadata);
});
watch(`/apis/${API_VERSION}/projectruns`, ({ type, object: run }) => {
  if (type === 'ADDED') launches.set(run.metadata.name, launch(run));
});
