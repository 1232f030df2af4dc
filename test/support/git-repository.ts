import { mkdir } from 'node:fs/promises';
import { execa } from 'execa';
import { type Files, writeFiles } from './files.js';
import { git as tool, gitLfs } from './source.tools.js';

export const gitEnv = {
  PATH: `${tool.path}/bin:${gitLfs.path}/bin:${process.env.PATH}`,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_COMMITTER_NAME: 'test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
};

/** A repository with one commit on `main`. */
export async function createRepository(directory: string, files: Files) {
  const git = async (...args: string[]) => (await execa(tool.bin('git'), args, { cwd: directory, env: gitEnv })).stdout;
  const commitIndex = async () => {
    await git('commit', '-qm', 'change', '--allow-empty');
    return git('rev-parse', 'HEAD');
  };
  const commit = async (changed: Files) => {
    writeFiles(directory, changed);
    await git('add', '--', ...Object.keys(changed));
    return commitIndex();
  };
  /** Commits pointers to these files. Their contents stay in `.git/lfs`, from where the test server hands them out. */
  const commitLfs = async (changed: Files) => {
    await git('lfs', 'install', '--local', '--skip-repo');
    await git('lfs', 'track', '--filename', '--', ...Object.keys(changed));
    await git('add', '.gitattributes');
    return commit(changed);
  };
  const addSubmodule = async (path: string, url: string, pinned: string) => {
    await git('config', '-f', '.gitmodules', `submodule.${path}.path`, path);
    await git('config', '-f', '.gitmodules', `submodule.${path}.url`, url);
    await git('add', '.gitmodules');
    await git('update-index', '--add', '--cacheinfo', `160000,${pinned},${path}`);
    return commitIndex();
  };
  await mkdir(directory, { recursive: true });
  await git('init', '-qb', 'main');
  return { directory, git, commit, commitLfs, addSubmodule, first: await commit(files) };
}
