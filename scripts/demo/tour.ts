import { execa } from 'execa';
import { CLI, ROOT } from '../../test/harness/paths.js';

export const heading = (text: string) => console.log(`\n== ${text}`);

const quoted = (arg: string) => (/^[\w./=,:-]+$/.test(arg) ? arg : `'${arg}'`);

/** kubectl and projectrun, which show each command and its output. `target` is the flags that pick the cluster. */
export function shownPrograms(target: string[] = [], cancelSignal?: AbortSignal) {
  const shown =
    (name: string, program: string, ...first: string[]) =>
    async (...args: string[]) => {
      console.log(`$ ${name} ${args.map(quoted).join(' ')}`);
      const { all, stdout } = await execa(program, [...first, ...args, ...target], {
        cwd: ROOT,
        all: true,
        cancelSignal,
      });
      console.log(all.replace(/^/gm, '  '));
      return stdout;
    };
  return { kubectl: shown('kubectl', 'kubectl'), projectrun: shown('projectrun', process.execPath, CLI) };
}

const PATIENCE = '--timeout=180s';

/** Applies the first examples, and fails unless each ends as it should. */
export async function tour({ kubectl, projectrun }: ReturnType<typeof shownPrograms>) {
  const expectEnding = async (run: string, phase: string, ...fields: string[]) => {
    await kubectl('wait', '--for=condition=Finished', `projectrun/${run}`, PATIENCE);
    const template = ['{.status.phase}: {.status.message}', ...fields].join('{"\\n"}');
    const status = await kubectl('get', 'projectrun', run, '-o', `jsonpath=${template}`);
    if (!status.startsWith(phase)) throw new Error(`The run ${run} should have ended as ${phase}`);
  };

  heading('Applying the examples');
  const examples = ['hello', 'job-template', 'metrics', 'failing', 'endless', 'sweep'];
  await kubectl('apply', ...examples.flatMap((name) => ['-f', `examples/${name}.yaml`]));

  heading('Two runs succeed');
  for (const run of ['hello', 'job-template']) {
    await expectEnding(run, 'Succeeded');
    await kubectl('logs', '-l', `projectrun.dev/run=${run}`, '-c', 'main');
  }

  heading('One shows its progress and its loss, and says what it made');
  await kubectl('wait', '--for=jsonpath={.status.progress.percent}', 'projectrun/metrics', PATIENCE);
  await kubectl('get', 'projectrun', 'metrics');
  await expectEnding('metrics', 'Succeeded', 'loss: {.status.metrics.loss.last}', 'model: {.status.outputs.model}');

  heading('One fails, and its status says why');
  await expectEnding('failing', 'Failed', '{.status.logTail}');

  heading('One is cancelled, and leaves no pod');
  await kubectl('wait', '--for=jsonpath={.status.phase}=Running', 'projectrun/endless', PATIENCE);
  await kubectl('patch', 'projectrun', 'endless', '--type', 'merge', '-p', '{"spec":{"cancel":true}}');
  await expectEnding('endless', 'Cancelled');
  if (await kubectl('get', 'pods', '-l', 'projectrun.dev/run=endless')) throw new Error('The cancelled run left a pod');

  heading('A folder with only a script and requirements.txt runs with no image');
  await projectrun('run', 'examples/folder', '--name', 'folder', '--no-tracking');

  heading('A sweep has looked for the best learning rate, and stopped the runs that lagged');
  await kubectl('wait', '--for=condition=Ready', 'sweep/descent', PATIENCE);
  await projectrun('describe', 'sweep/descent');

  heading('Every run keeps its record');
  await kubectl('get', 'projectruns');
}
