import { execa } from 'execa';
import { expect, test } from 'vitest';
import { tsx } from '../harness/cluster/cluster.js';
import { freePort, ROOT, scratchDir, writeKubeconfig } from '../harness/index.js';

const noPrograms = { PATH: scratchDir('empty') };
const deadCluster = { KUBECONFIG: writeKubeconfig({ server: `https://127.0.0.1:${await freePort()}` }) };

test.concurrent.each([
  ['no micromamba', [], noPrograms, /^micromamba is not on PATH: install it/],
  ['no kubectl', ['--context', 'test'], noPrograms, /^kubectl is not on PATH: install it/],
  ['a context that does not exist', ['--context', 'kind'], {}, /^There is no context "kind".*: test\.$/],
  ['a cluster that is down', ['--context', 'test'], deadCluster, /^Cannot use the context "test": .*refused/],
  ['a flag that npm kept', [], { npm_config_context: 'test' }, /write `npm run demo -- --context`/],
])('with %s, the demo stops with one message', async (_, args, env, message) => {
  const options = { cwd: ROOT, env, reject: false, lines: true } as const;
  const { exitCode, stdout, stderr } = await execa(
    process.execPath,
    [...tsx('scripts/demo/command.ts'), ...args],
    options,
  );
  expect({ exitCode, stdout, stderr }).toEqual({ exitCode: 2, stdout: [], stderr: [expect.stringMatching(message)] });
});
