import { cpus, loadavg } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { inCluster, positive } from '../../in-cluster.js';
import { pythonImage } from '../../../test/harness/images.js';
import { installApi } from '../../../test/harness/install.js';
import { Namespace } from '../../../test/harness/namespace.js';
import { startOperator } from '../../../test/harness/operator.js';
import { AS_IN_MLFLOW, prepareExample, replaceIn } from '../../../test/support/mlflow-example.js';
import { mlflowServer } from '../../../test/support/mlflow.tools.js';
import { gitImage } from '../../../test/support/source.tools.js';
import { median } from '../meters.js';
import { secondsToFirstLine } from './first-line.js';

const { rounds } = new Command('npm run bench:submit --')
  .description('Times an edited folder from submission to its first line of output, under MLflow and under projectrun.')
  .option('--rounds <count>', 'how often to submit with each, after one round of warming up', positive, 5)
  .parse()
  .opts<{ rounds: number }>();

const NO_REPOSITORY = JSON.stringify({ 'kube-job-template-path': 'kubernetes_job_template.yaml' });

async function measure(namespace: Namespace) {
  const example = await prepareExample(namespace);
  const contestants = [
    { name: '`mlflow run --backend kubernetes --build-image`', submit: () => example.mlflowRun(AS_IN_MLFLOW) },
    { name: '`projectrun run`, same arguments', submit: () => example.projectrunRun(AS_IN_MLFLOW) },
    { name: '`projectrun run`, no repository', submit: () => example.projectrunRun(['.', '-c', NO_REPOSITORY]) },
  ].map((contestant) => ({ ...contestant, seconds: [] as number[] }));

  // They alternate, so that a busy minute does not fall on one. Round 0 pulls the base image and is not counted.
  for (let round = 0; round <= rounds; round++) {
    for (const [index, { name, submit, seconds }] of contestants.entries()) {
      const marker = `edit ${round}.${index}: training`;
      replaceIn(join(example.folder, 'train.py'), /(?<=f")[^"]*training/, marker);
      const took = await secondsToFirstLine(namespace, marker, submit);
      console.log(`round ${round}: ${took.toFixed(2)} s ${name}`);
      if (round > 0) seconds.push(took);
    }
  }
  return contestants;
}

await inCluster('scripts/bench/submit/command.ts', { level: 'node', audit: false }, async () => {
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]}`);
  await Promise.all([installApi(), mlflowServer.start(), pythonImage.push(), gitImage.push()]);
  const namespace = await new Namespace(`submit-${crypto.randomUUID().slice(0, 6)}`).setUp();
  const operator = await startOperator({ namespaces: [namespace.name] });
  const results = await measure(namespace).finally(async () => {
    await operator.stop();
    namespace.close();
    await namespace.delete('Namespace', namespace.name);
  });

  const baseline = median(results[0]!.seconds);
  console.log('\n| Command | Median | Range | Against MLflow |\n| --- | --- | --- | --- |');
  for (const { name, seconds } of results) {
    const range = `${Math.min(...seconds).toFixed(1)} to ${Math.max(...seconds).toFixed(1)} s`;
    console.log(
      `| ${name} | ${median(seconds).toFixed(1)} s | ${range} | ${(median(seconds) / baseline).toFixed(2)} |`,
    );
  }
});
