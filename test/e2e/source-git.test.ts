import { beforeAll, describe, expect, test } from 'vitest';
import { bashImage } from '../harness/images.js';
import { BUSYBOX, projectRun, runLabel, shellRun, until, useNamespace } from '../harness/index.js';
import { login } from '../support/git-http.js';
import { useGitServer } from '../support/git-server.js';
import { example, exampleProject, secret, withPod } from '../support/source-objects.js';

const ns = useNamespace();
const server = useGitServer();
const https = { secretRef: { name: 'https' } };

beforeAll(async () => {
  await ns.create(secret('https', server.web.secret));
  await ns.create(secret('wrong', { ...server.web.secret, password: 'not-the-password' }));
});

const nothingLeft = async (run: string) => {
  await ns.waitForList('Job', runLabel(run), (jobs) => jobs.length === 0);
  await ns.waitForPods(run, (pods) => pods.length === 0);
};

describe.concurrent('a run from Git', () => {
  test('needs only a URL and parameters, and leaves no helper behind', async () => {
    const repo = await server.repository(await exampleProject());
    await ns.kubectlApply((await example('git.yaml')).replace('https://git.example.com/ml/train.git', repo.url));

    const run = await ns.waitForRun('from-git', 'Succeeded');
    expect(run.status.source).toMatchObject({ commit: repo.first, branch: 'main' });
    expect(await ns.logs('from-git')).toContain('epoch 3 of 3');
    expect(ns.history('from-git').map(({ status }) => status.reason)).toContain('Preparing');
    await ns.waitForPods('from-git', (pods) => pods.length === 1);
    expect((await ns.jobs('from-git')).map((job) => job.metadata.name)).toEqual([run.status.jobName]);
  });

  test('reads an MLproject of 256 KiB from a private repository, and shows the password to nobody', async () => {
    const search =
      'find / -xdev -name password; grep -rs s3cre[t] /mlflow /projectrun /proc/*/environ; [ -e /projectrun ] || echo searched';
    const entry = `entry_points:\n  main:\n    command: ${JSON.stringify(search)}\n`;
    const repo = await server.repository({ MLproject: `\n${entry}`.padStart(256 * 1024, '#') });
    await ns.create(
      projectRun('private', { image: BUSYBOX, project: {}, source: { git: { url: repo.https, ...https } } }),
    );

    const run = await ns.waitForRun('private', 'Succeeded');
    expect(await ns.logs('private')).toBe('searched\n');
    expect(run.status.source.branch).toBeUndefined();
    expect(JSON.stringify(run.status).length).toBeLessThan(4000);
    const seen = [ns.history('private'), await ns.events('private'), await ns.jobs('private'), await ns.operatorLog()];
    expect(JSON.stringify(seen)).not.toContain(login.password.slice(0, 6));
  });

  test('gets its LFS files, the MLproject among them, or pointers if it declines', async () => {
    const repo = await server.repository({ file: '' });
    await repo.commitLfs({ MLproject: 'entry_points: {main: {command: cat data}}', data: 'real data' });
    const git = { url: repo.ssh, secretRef: { name: 'lfs' } };
    await ns.create(secret('lfs', { ...server.ssh.secret, 'ca.crt': server.web.cert }));
    await ns.create(projectRun('lfs', { image: bashImage.ref, project: {}, source: { git } }));
    await ns.create(shellRun('pointers', 'head -c 7 data', { source: { git: { ...git, lfs: false } } }));

    for (const name of ['lfs', 'pointers']) await ns.waitForRun(name, 'Succeeded');
    expect([await ns.logs('lfs'), await ns.logs('pointers')]).toEqual(['real data', 'version']);
  });

  test('gives a retry the same commit, submodules included, though the branch has moved', async () => {
    const library = await server.repository({ name: 'library' });
    const repo = await server.repository({ version: 'first' });
    const commit = await repo.addSubmodule('lib', `../${library.name}`, library.first);
    // Each attempt lasts until the test lets it fail.
    const script =
      'echo $(cat version) $(cat lib/name) $PROJECTRUN_SOURCE_COMMIT; until [ -e stop ]; do sleep 0.2; done; exit 1';
    await ns.create(
      shellRun('moved', script, { retries: 1, source: { git: { url: repo.https, revision: 'main', ...https } } }),
    );
    const running = (pod: any) =>
      pod.status.phase === 'Running' && pod.metadata.labels['projectrun.dev/role'] === 'main';
    const first = (await ns.waitForPods('moved', (pods) => pods.some(running))).find(running);

    await repo.commit({ version: 'second' });
    await ns.kubectl(['exec', first.metadata.name, '--', 'touch', 'stop'], { reject: false });
    const isRetry = (pod: any) => running(pod) && pod.metadata.uid !== first.metadata.uid;
    const retry = (await ns.waitForPods('moved', (pods) => pods.some(isRetry))).find(isRetry);
    expect(await until('its output', () => ns.podLog(retry))).toBe(`first library ${commit}\n`);
  });

  test.each([
    ['password', { secretRef: { name: 'wrong' } }, 'cannot log in', 'Authentication failed'],
    ['revision', { revision: 'mian' }, 'has no branch, tag or commit "mian"', "couldn't find remote ref mian"],
    ['path', { subPath: '$(HOME)' }, 'subPath "$(HOME)" is not a directory', 'is not a directory'],
  ])("fails on a wrong %s, in Git's own words", async (name, settings, message, words) => {
    const repo = await server.repository({ file: '' });
    await ns.create(shellRun(name, 'true', { source: { git: { url: repo.https, ...https, ...settings } } }));

    const { status } = await ns.waitForRun(name, { phase: 'Failed', reason: 'SourceFailed' });
    expect(status.message).toContain(message);
    expect(status.message).toContain(words);
    expect(status.logTail).toContain(words);
    expect(JSON.stringify(status)).not.toContain('not-the-password');
    await nothingLeft(name);
  });

  test('fails as SourceFailed too when the commit is gone by the time its pod starts', async () => {
    const repo = await server.repository({ file: '' });
    const gated = withPod({ schedulingGates: [{ name: 'example.com/test' }] });
    await ns.create(shellRun('vanished', 'true', { ...gated, source: { git: { url: repo.url } } }));
    const isGated = (pod: any) => pod.spec.schedulingGates;
    const pod = (await ns.waitForPods('vanished', (pods) => pods.some(isGated))).find(isGated);
    await repo.git('commit', '--amend', '-m', 'rewritten');
    await repo.git('reflog', 'expire', '--expire=now', '--all');
    await repo.git('gc', '--prune=now');
    await ns.patch('Pod', pod.metadata.name, { spec: { schedulingGates: null } });

    const { status } = await ns.waitForRun('vanished', { phase: 'Failed', reason: 'SourceFailed' });
    expect(status.message).toContain(`has no branch, tag or commit "${repo.first}"`);
  });

  test('waits for a missing Secret, says so, and can be cancelled while the server hangs', async () => {
    const url = `${server.web.http}/stalled/cancelled`;
    await ns.create(shellRun('hangs', 'true', { source: { git: { url, secretRef: { name: 'late' } } } }));
    expect((await ns.waitForRun('hangs', { reason: 'VolumeError' })).status.message).toContain('"late"');
    await ns.create(secret('late', login));
    await ns.waitForPods('hangs', ([pod]) => pod?.status.phase === 'Running');
    await ns.waitForRun('hangs', { reason: 'Preparing' });

    await ns.patch('ProjectRun', 'hangs', { spec: { cancel: true } });
    await ns.waitForRun('hangs', 'Cancelled');
    expect(await ns.pods('hangs')).toEqual([]);
    await nothingLeft('hangs');
  });
});

describe('under the restricted Pod Security level', () => {
  const strict = useNamespace({ labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } });

  test('a user unknown to the image fetches over SSH and owns the files', async () => {
    const repo = await server.repository({ 'a b/run.sh': 'echo ran' });
    await strict.create(secret('ssh', server.ssh.secret));
    const template = withPod(
      { securityContext: { runAsUser: 4321, runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } } },
      { securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } } },
    );
    const git = { url: repo.ssh, subPath: 'a b', secretRef: { name: 'ssh' } };
    const script = 'chmod +x run.sh && ./run.sh >out && cat out && pwd && stat -c %u run.sh';
    await strict.create(shellRun('ssh', script, { ...template, source: { git } }));

    await strict.waitForRun('ssh', 'Succeeded');
    expect(await strict.logs('ssh')).toBe('ran\n/mlflow/projects/code/a b\n4321\n');
  });
});
