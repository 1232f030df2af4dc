import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BUSYBOX, ROOT, shellRun, useNamespace } from '../harness/index.js';
import { provideVolume } from '../support/claims.js';
import { useFolders } from '../support/folders.js';
import { useGitServer } from '../support/git-server.js';
import { shellSchedule, trigger, waitForTime } from '../support/schedules.js';

const ns = useNamespace();
const git = useGitServer();
const folder = useFolders();
const slow = { timeout: 400_000 };

test.concurrent('the example prepares, sweeps, trains and evaluates from one apply, in reverse order', async () => {
  const documents = readFileSync(join(ROOT, 'examples/chain.yaml'), 'utf8')
    .replace('busybox:1.37', BUSYBOX)
    .split('---\n');
  await Promise.all([provideVolume(ns, 'chain'), ns.kubectlApply(documents.reverse().join('---\n'))]);
  const { status } = await ns.waitForRun('evaluate', 'Succeeded', slow);
  expect(status.metrics.error.last).toBeLessThan(1e-6);
  expect((await ns.get('ProjectRun', 'train')).status.needs).toMatchObject([
    { name: 'prepare', values: { 'outputs.path': '/data/points' } },
    { name: 'search', values: { 'parameters.LR': '0.05' } },
  ]);
});

test.concurrent('a value reaches the program byte for byte', async () => {
  const text = ` $(HOME) $$ $PATH '"\`\\\n\t*ü🙂 \n`;
  const env = [{ name: 'JSON', value: JSON.stringify({ text }).split('$').join('$$') }];
  const needs = [{ name: 'says', env: { TEXT: 'outputs.text' } }];
  const print = 'printf %s%s "$TEXT" "$1" | base64 | tr -d "\\n"';
  await ns.create(shellRun('hears', '', { needs, command: ['sh', '-c', print, 'sh', '$(TEXT)'] }));
  await ns.create(shellRun('says', 'printf %s "$JSON" > $PROJECTRUN_OUTPUTS', { env }));
  await ns.waitForRun('hears', 'Succeeded');
  expect(Buffer.from(await ns.logs('hears'), 'base64').toString()).toBe(text + text);
});

test.concurrent('a push between two steps of a schedule reaches only the next time', async () => {
  const code = await git.repository({ word: 'old' });
  const source = { git: { url: code.url } };
  const second = { source, needs: [{ name: 'first' }, { name: 'pushed' }] };
  await ns.create(shellRun('pushed', 'true', { suspend: true }));
  await ns.create(shellSchedule('shared', { first: ['cat word', { source }], second: ['cat word', second] }));
  const before = await trigger(ns, 'shared');
  await ns.waitForRun(before.run('first'), 'Succeeded');
  await code.commit({ word: 'new' });
  await ns.patch('ProjectRun', 'pushed', { spec: { suspend: false } });
  await waitForTime(ns, 'shared', { id: before.id, phase: 'Succeeded' }, slow.timeout);
  const after = await trigger(ns, 'shared');
  await ns.waitForRun(after.run('first'), 'Succeeded');
  const logs = [before.run('first'), before.run('second'), after.run('first')].map((run) => ns.logs(run));
  expect(await Promise.all(logs)).toEqual(['old', 'old', 'new']);
});

test.concurrent("from the command line, a folder is swept, and then scheduled with the winner's value", async () => {
  const project = folder({ 'train.sh': 'echo "loss=${1#--lr=} with ${LR-}"' });
  const submit = (command: string, flags: string[]) =>
    ns.cli([command, project, '--image', BUSYBOX, '--no-tracking', ...flags, '--', 'sh', 'train.sh']);
  const swept = await submit('sweep', '--name rates -P lr=0.1,1e-3 --minimize loss'.split(' '));
  expect(swept).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('best run: rates-2, with loss 0.001') });
  const timing = ['--name', 'kept', '--schedule', '0 2 29 2 *', '--keep', '1'];
  const scheduled = await submit('run', [...timing, '--needs', 'sweep/rates,env.LR=parameters.lr']);
  expect(scheduled).toMatchObject({ exitCode: 0, stdout: 'schedule/kept' });

  const first = await ns.cli(['trigger', 'kept', '--wait']);
  await ns.cli(['delete', first.stdout]);
  await ns.waitForGone('ProjectRun', first.stdout);
  const second = await ns.cli(['trigger', 'kept', '--wait']);
  expect([first.exitCode, second.exitCode, await ns.logs(second.stdout)]).toEqual([0, 0, 'loss= with 1e-3\n']);
});
