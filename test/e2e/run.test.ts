import { describe, expect, test } from 'vitest';
import { BUSYBOX, condition, projectRun, shellRun, until, useNamespace } from '../harness/index.js';

const ns = useNamespace();

const applyExample = (name: string) => ns.kubectl(['apply', '-f', `examples/${name}.yaml`]);
const waitFor = (type: string, name: string) =>
  ns.kubectl(['wait', `--for=condition=${type}`, `prun/${name}`, '--timeout=120s']);
const cancel = (name: string) => ns.kubectl(['patch', 'prun', name, '--type=merge', '-p', '{"spec":{"cancel":true}}']);

describe.concurrent('a run applied with kubectl', () => {
  test('succeeds, and reports the image that ran', async () => {
    await applyExample('hello');
    const { status } = await ns.waitForRun('hello', 'Succeeded');
    await waitFor('Complete', 'hello');

    expect((await ns.kubectl(['logs', `job/${status.jobName}`])).stdout).toBe('hello from a ProjectRun');
    const [pod] = await ns.pods('hello');
    expect(status).toMatchObject({ reason: 'Completed', attempts: 1, exitCode: 0 });
    expect(status.image).toMatch(/busybox@sha256:[0-9a-f]{64}$/);
    expect(status.image.split('@')[1]).toBe(pod.status.containerStatuses[0].imageID.split('@')[1]);
    expect(Date.parse(status.finishTime)).toBeGreaterThanOrEqual(Date.parse(status.startTime));
  });

  test('fails with its exit code and the end of its log', async () => {
    await applyExample('failing');
    const { status } = await ns.waitForRun('failing', 'Failed');
    await waitFor('Failed', 'failing');

    expect(status).toMatchObject({ reason: 'NonZeroExit', exitCode: 3, attempts: 1 });
    expect(status.logTail).toContain('epoch 2: loss is NaN');
    expect(await ns.pods('failing')).toHaveLength(1);
  });

  test('is cancelled with no pod left', async () => {
    await applyExample('endless');
    await ns.waitForRun('endless', 'Running');
    await cancel('endless');
    const run = await ns.waitForRun('endless', 'Cancelled');

    expect(await ns.pods('endless')).toEqual([]);
    expect(condition(run, 'Failed')).toMatchObject({ status: 'True', reason: 'Cancelled' });
    await ns.waitForGone('Job', run.status.jobName);
  });

  test('is Stopping for as long as its pod takes to stop', async () => {
    const pod = { terminationGracePeriodSeconds: 4, containers: [{ name: 'main' }] };
    await ns.kubectlApply(
      shellRun('stubborn', 'sleep 600; true', { jobTemplate: { spec: { template: { spec: pod } } } }),
    );
    await ns.waitForRun('stubborn', 'Running');
    await cancel('stubborn');
    await ns.waitForRun('stubborn', 'Cancelled');

    expect(await ns.pods('stubborn')).toEqual([]);
    expect(ns.history('stubborn').map((run) => run.status.phase)).toContain('Stopping');
  });

  test('takes its Job and pods with it when deleted', async () => {
    await ns.kubectlApply(shellRun('deleted', 'sleep 600'));
    const { status } = await ns.waitForRun('deleted', 'Running');
    await ns.kubectl(['delete', 'prun', 'deleted']);

    await ns.waitForGone('Job', status.jobName);
    expect(await ns.waitForPods('deleted', (pods) => pods.length === 0)).toEqual([]);
  });

  test('gets all of its Job template', async () => {
    await applyExample('job-template');
    await ns.waitForRun('job-template', 'Succeeded');

    expect(await ns.logs('job-template')).toBe('training on 100 rows at a rate of 0.01\n');
    const [job] = await ns.jobs('job-template');
    expect(job.spec.template.spec.containers[0].resources.limits).toEqual({ memory: '64Mi' });
  });

  test('takes a pasted MLflow Job template', async () => {
    const name = 'pasted-mlflow-template';
    await applyExample(name);
    await ns.waitForRun(name, 'Succeeded');

    expect(await ns.logs(name)).toBe('alpha is 0.5\n');
    const [job] = await ns.jobs(name);
    expect(job.spec.template.spec.containers[0].resources.requests).toEqual({ memory: '256Mi' });
    expect(job.spec).not.toHaveProperty('ttlSecondsAfterFinished');
  });

  test('takes the pasted output of kubectl get job', async () => {
    await ns.kubectl(['create', 'job', 'original', `--image=${BUSYBOX}`, '--', 'echo', 'once more']);
    await ns.waitFor('Job', 'original', (job) => condition(job, 'Complete'));
    const jobTemplate = JSON.parse((await ns.kubectl(['get', 'job', 'original', '-o', 'json'])).stdout);
    await ns.kubectlApply(projectRun('copy', { jobTemplate }));

    await ns.waitForRun('copy', 'Succeeded');
    expect(await ns.logs('copy')).toBe('once more\n');
    expect(await ns.list('Pod', { 'batch.kubernetes.io/job-name': 'original' })).toHaveLength(1);
  });

  test('may have any name, even 253 characters with dots and a leading digit', async () => {
    // The two differ only in their last character, and the cut at 54 characters falls on a dot.
    const stem = `0${'a'.repeat(52)}.${'sweep.'.repeat(33)}`;
    const names = [`${stem}1`, `${stem}2`];
    expect(names[0]).toHaveLength(253);
    for (const name of names) await ns.kubectlApply(shellRun(name, `echo variant ${name.at(-1)}`));

    for (const name of names) {
      await ns.waitForRun(name, 'Succeeded');
      expect(await ns.logs(name)).toBe(`variant ${name.at(-1)}\n`);
    }
  });

  test('has command, args, env and envFrom as on any container', async () => {
    await ns.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' }, data: { EPOCHS: '3' } });
    await ns.kubectlApply(
      projectRun('container', {
        image: BUSYBOX,
        command: ['printf', '%s|'],
        args: ['$(EPOCHS)', '$(WHERE)', '$$(EPOCHS)', 'two words; `id`'],
        env: [{ name: 'WHERE', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } }],
        envFrom: [{ configMapRef: { name: 'settings' } }],
      }),
    );
    await ns.waitForRun('container', 'Succeeded');
    expect(await ns.logs('container')).toBe(`3|${ns.name}|$(EPOCHS)|two words; \`id\`|`);
  });

  test('keeps references working when variables are overridden, in a container named as only MLflow allows', async () => {
    const memory = { resourceFieldRef: { containerName: 'my_model', resource: 'limits.memory', divisor: '1Mi' } };
    const container = {
      name: 'my_model',
      resources: { limits: { memory: '64Mi' } },
      env: [
        { name: 'DATA', value: '/default' },
        { name: 'OUT', value: '$(DATA)/out' },
        { name: 'LIBS', value: 'job' },
        { name: 'MIB', valueFrom: memory },
      ],
    };
    const rule = { action: 'FailJob', onExitCodes: { containerName: 'my_model', operator: 'In', values: [3] } };
    const jobTemplate = {
      spec: { podFailurePolicy: { rules: [rule] }, template: { spec: { containers: [container] } } },
    };
    await ns.create({
      apiVersion: 'projectrun.dev/v1alpha1',
      kind: 'ProjectRunTemplate',
      metadata: { name: 'layers' },
      spec: { jobTemplate, env: [{ name: 'LIBS', value: '$(LIBS):template' }] },
    });
    const env = [
      { name: 'ROOT', value: '/$(MIB)' },
      { name: 'DATA', value: '$(ROOT)/$$(OUT)' },
      { name: 'LIBS', value: '$(LIBS):run' },
    ];
    const command = ['sh', '-c', 'echo "$OUT" "$LIBS"'];
    await ns.kubectlApply(projectRun('layers', { templateRef: { name: 'layers' }, image: BUSYBOX, command, env }));
    await ns.waitForRun('layers', 'Succeeded');
    expect(await ns.logs('layers')).toBe('/64/$(OUT)/out job:template:run\n');
  });

  test('tells of its start and its end in events', async () => {
    await ns.kubectlApply(shellRun('eventful', 'sleep 5'));
    await ns.waitForRun('eventful', 'Succeeded');
    const reasons = await until('the last event', async () => {
      const seen = (await ns.events('eventful')).map((event) => event.reason);
      return seen.includes('Completed') && seen;
    });
    expect(reasons.sort()).toEqual(['Completed', 'Started']);
  });
});
