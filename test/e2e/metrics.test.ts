import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { BUSYBOX, CLI, condition, projectRun, scratchDir, shellRun, until, useNamespace } from '../harness/index.js';
import { withPod } from '../support/claims.js';
import { rayImage, torchImage } from '../support/distributed.tools.js';
import { mlflowServer } from '../support/mlflow.tools.js';

beforeAll(() => mlflowServer.start());
const ns = useNamespace();
const slow = { timeout: 300_000 };
const metrics = { names: ['loss'] };

/** Status as of the write that ended the run. */
async function ending(name: string, phase = 'Succeeded') {
  await ns.waitForRun(name, phase, slow);
  return until('the record', () => ns.history(name).find(({ status }) => status.phase === phase)?.status);
}

const shows = (name: string, last: number) => ns.waitForRun(name, ({ status }) => status.metrics?.loss?.last === last);
const UNTIL_TOLD = 'until [ -e /tmp/go ]; do sleep 0.2; done';
const tell = async (name: string) =>
  ns.kubectl(['exec', (await ns.pods(name)).at(-1).metadata.name, '--', 'touch', '/tmp/go']);

const TRAINING = `
import json, os, time, mlflow, torch
torch.manual_seed(0)
x = torch.rand(64, 4); y = x.sum(1, keepdim=True)
model = torch.nn.Linear(4, 1); optimizer = torch.optim.SGD(model.parameters(), 0.1)
losses, errors = [], []
for epoch in range(1, 11):
    loss = torch.nn.functional.mse_loss(model(x), y)
    optimizer.zero_grad(); loss.backward(); optimizer.step()
    losses.append(loss.item()); errors.append((model(x) - y).abs().mean().item())
    print(f"epoch={epoch} loss={losses[-1]}")
    mlflow.log_metric("error", errors[-1], step=epoch)
    while epoch in (2, 4) and not os.path.exists("/tmp/go"): time.sleep(0.1)
    if epoch == 2: os.remove("/tmp/go")
torch.save(model.state_dict(), "/tmp/model.pt")
with open(os.environ["PROJECTRUN_OUTPUTS"], "w") as file:
    json.dump({"model": "/tmp/model.pt", "losses": losses, "errors": errors}, file)`;

describe.concurrent('metrics', () => {
  test('a PyTorch training shows them from its log and from MLflow, and leaves outputs and its log', async () => {
    await ns.create(
      projectRun('torch', {
        image: torchImage.ref,
        command: ['python', '-c', TRAINING],
        env: [{ name: 'MLFLOW_DISABLE_TELEMETRY', value: 'true' }],
        metrics: { names: ['loss', 'error'], step: 'epoch', totalSteps: 10 },
        tracking: { logs: true },
        ttlAfterFinished: '0s',
      }),
    );
    const at = (step: number) => ns.waitForRun('torch', ({ status }) => status.metrics?.error?.step === step, slow);
    await at(2);
    await tell('torch');
    const { status: live } = await at(4);
    expect(live).toMatchObject({
      phase: 'Running',
      progress: { step: 4, percent: 40, estimatedFinishTime: expect.any(String) },
      metrics: { loss: { source: 'Log', step: 4 }, error: { source: 'MLflow' } },
    });
    await tell('torch');

    const status = await ending('torch');
    const [losses, errors] = [JSON.parse(status.outputs.losses), JSON.parse(status.outputs.errors)];
    const exactly = (all: number[]) => ({ last: all[9], min: Math.min(...all), max: Math.max(...all), count: 10 });
    expect(status).toMatchObject({
      metrics: { loss: exactly(losses), error: exactly(errors) },
      outputs: { model: '/tmp/model.pt' },
    });
    expect(status.warnings).toBeUndefined();

    await ns.waitForRun('torch', (run) => condition(run, 'LogsStored').status === 'True');
    await ns.waitForPods('torch', (pods) => pods.length === 0);
    const printed = (await ns.cli(['logs', 'torch'])).stdout.match(/(?<=^epoch=\d+ loss=).*/gm);
    expect(printed!.map(Number)).toEqual(losses);
  });

  test('the example shows a bar in a terminal', async () => {
    await ns.kubectl(['apply', '-f', 'examples/metrics.yaml']);
    const env = { KUBECONFIG: ns.kubeconfig, TERM: 'xterm' };
    const line = `stty cols 100 rows 24; ${process.execPath} ${CLI} wait metrics`;
    const { stdout } = await execa('script', ['-qec', line, '/dev/null'], { env });
    expect(stdout).toMatch(/metrics: █+░* \d+% \(\d+\/10\).*loss=[\d.]+ val_loss=/);
    expect(stdout).toMatch(/metrics: metric loss: 0.1 \(min 0.1, max 1\)[^]*output model: s3:[^]*metrics: Succeeded/);
  });

  test('are exact for a program that ends at once, with no last newline', async () => {
    await ns.create(
      shellRun('brief', String.raw`printf 'loss=3\nloss=1\rloss=2'`, { metrics, ttlAfterFinished: '0s' }),
    );
    expect((await ending('brief')).metrics.loss).toMatchObject({ last: 2, min: 1, max: 3, count: 3 });
  });

  test('have what a cancelled program printed as it stopped', async () => {
    const script = 'trap "echo loss=0.5; exit 0" TERM; echo loss=2; sleep 600 & wait';
    await ns.create(shellRun('cancelled', script, { metrics, jobTemplate: undefined }));
    await shows('cancelled', 2);
    await ns.patch('ProjectRun', 'cancelled', { spec: { cancel: true } });
    const status = await ending('cancelled', 'Cancelled');
    expect([status.metrics.loss.last, status.warnings]).toEqual([0.5, undefined]);
  });

  test('go on through a suspension, which has no estimated end', async () => {
    await ns.create(
      shellRun('paused', 'while echo loss=1; do sleep 1; done', { metrics: { ...metrics, totalSteps: 1000 } }),
    );
    await ns.waitForRun('paused', ({ status }) => status.progress?.estimatedFinishTime);
    await ns.patch('ProjectRun', 'paused', { spec: { suspend: true } });
    const { status } = await ns.waitForRun(
      'paused',
      ({ status }) => status.phase === 'Suspended' && status.metricsReader.isPodRead,
    );
    expect(status.progress.estimatedFinishTime).toBeUndefined();
    await ns.patch('ProjectRun', 'paused', { spec: { suspend: false } });
    const resumed = await ns.waitForRun('paused', ({ status }) => status.progress.estimatedFinishTime);
    expect([resumed.status.progress.step > status.progress.step, resumed.status.warnings]).toEqual([true, undefined]);
    await ns.patch('ProjectRun', 'paused', { spec: { cancel: true } });
  });

  test('cover a container that restarts in its pod, or tell that its log went too soon', async () => {
    const containers = [{ name: 'main', volumeMounts: [{ name: 'state', mountPath: '/state' }] }];
    const pod = { restartPolicy: 'OnFailure', containers, volumes: [{ name: 'state', emptyDir: {} }] };
    const restarting = (name: string, wait: string) => {
      const script = `[ -e /state/tried ] && echo loss=2 && exit; touch /state/tried; echo loss=1; ${wait}; exit 1`;
      return ns.create(shellRun(name, script, { metrics, retries: 3, ...withPod(pod) }));
    };
    await Promise.all([restarting('in-place', UNTIL_TOLD), restarting('at-once', 'true')]);
    await shows('in-place', 1);
    await tell('in-place');
    const [seen, hasty] = [await ending('in-place'), await ending('at-once')];
    expect([seen.metrics.loss, seen.warnings]).toMatchObject([{ last: 2, min: 1, count: 2 }, undefined]);
    expect(/values may be missing/.test(hasty.warnings)).toBe(hasty.metrics.loss.count < 2);
  });

  test('are exact over a log that the kubelet rotates, with binary data and a long line in it', async () => {
    // Each burst is over the kubelet's 10 MiB, and it looks every 10 s.
    const burst = String.raw`seq $((n * 11000 + 1)) $((n * 11000 + 11000)) | xargs printf 'loss=%-1000d\n'`;
    const noise = String.raw`head -c 300000 /dev/urandom; head -c 300000 /dev/zero; echo ' loss=-1'`;
    const script = `echo loss=0; ${UNTIL_TOLD}; ${noise}; for n in 0 1; do ${burst}; sleep 12; done`;
    await ns.create(shellRun('rotated', script, { metrics, tracking: { logs: true } }));
    await shows('rotated', 0);
    await tell('rotated');
    expect((await ending('rotated')).metrics.loss).toMatchObject({ last: 22_000, min: -1, count: 22_002 });
    expect(await ns.logs('rotated')).not.toContain('loss=-1');

    await ns.waitForRun('rotated', (run) => condition(run, 'LogsStored').status === 'True');
    const { stdout } = await ns.cli(['logs', 'rotated']);
    expect(stdout.match(/loss=-?\d+/g)).toHaveLength(22_002);
  });

  test('run takes --metric, and prints them and the outputs at the end', async () => {
    const folder = scratchDir('project');
    writeFileSync(join(folder, 'MLproject'), 'entry_points: {main: {command: sh train.sh}}');
    writeFileSync(join(folder, 'train.sh'), 'echo loss=2; echo loss=1; echo model=m.pt > "$PROJECTRUN_OUTPUTS"');
    const { stdout, stderr, exitCode } = await ns.cli([
      'run',
      folder,
      '--image',
      BUSYBOX,
      '--metric',
      'loss',
      '--metric',
      'acc',
    ]);
    expect([exitCode, stdout]).toEqual([0, 'loss=2\nloss=1']);
    expect(stderr).toContain('warning: metrics: "acc" never appeared');
    expect(stderr).toMatch(/metric loss: 1 \(min 1, max 2\)\noutput model: m.pt\n.*Succeeded/);
  });
});

describe.concurrent('outputs', () => {
  const writes = (text: string) => `printf '${text}' > "$PROJECTRUN_OUTPUTS"`;

  test('can be written by any user, under a read-only root, and to a path of the template', async () => {
    const securityContext = { runAsUser: 12_345, runAsGroup: 12_345, readOnlyRootFilesystem: true };
    const containers = [{ name: 'main', securityContext, terminationMessagePath: '/var/message' }];
    await ns.create(shellRun('locked', writes('rows=3\\r\\nnote=é = 1\\n'), withPod({ containers })));
    expect((await ending('locked')).outputs).toEqual({ rows: '3', note: 'é = 1' });
  });

  test.for([
    ['cut', `seq 1000 | sed 's/.*/n&=1/' > "$PROJECTRUN_OUTPUTS"`, "cut at this pod's limit of 4096 bytes"],
    ['malformed', writes('a=1\\noops'), 'line 2 is not name=value'],
    ['binary', writes('a=\\377'), 'not UTF-8'],
  ])('that are %s give a warning and no values', async ([name, script, why]) => {
    await ns.create(shellRun(name!, script!));
    const { outputs, warnings } = await ending(name!);
    expect([outputs, warnings]).toEqual([undefined, [expect.stringContaining(why!)]]);
  });

  test('are known to be cut in a pod of many containers, which has less room', async () => {
    const initContainers = ['a', 'b', 'c'].map((name) => ({ name, image: BUSYBOX, command: ['true'] }));
    await ns.create(shellRun('crowded', `printf 'a=%03500d' 0 > "$PROJECTRUN_OUTPUTS"`, withPod({ initContainers })));
    expect((await ending('crowded')).warnings).toEqual([expect.stringContaining('limit of 3072 bytes')]);
  });

  test('change nothing in how a failure is told', async () => {
    await ns.create(shellRun('failed', `${writes('model=m.pt')}; echo the cause; exit 3`));
    const { message, logTail, outputs } = await ending('failed', 'Failed');
    expect([message, logTail, outputs]).toEqual(['container "main" exited with code 3', 'the cause', undefined]);
  });

  test("come from torch's rank 0, as its metrics do", async () => {
    const script = 'echo loss=$RANK; echo rank=$RANK > $PROJECTRUN_OUTPUTS';
    const command = ['torchrun', '--no-python', 'sh', '-c', script];
    await ns.create(projectRun('ranks', { image: torchImage.ref, command, torch: { nodes: 2 }, metrics }));
    expect(await ending('ranks')).toMatchObject({ outputs: { rank: '0' }, metrics: { loss: { max: 0, count: 1 } } });
  });

  test("come from Ray's driver, as its metrics do", async () => {
    const script = `import os, ray
value = ray.get(ray.remote(lambda: 0.5).remote())
print(f"loss={value}")
print(f"value={value}", file=open(os.environ["PROJECTRUN_OUTPUTS"], "w"))`;
    await ns.create(projectRun('ray', { image: rayImage.ref, command: ['python', '-c', script], ray: {}, metrics }));
    expect(await ending('ray')).toMatchObject({ outputs: { value: '0.5' }, metrics: { loss: { last: 0.5 } } });
  });
});
