import { text } from 'node:stream/consumers';
import { Parser, type ReadEntry } from 'tar';
import { parseAllDocuments } from 'yaml';
import { cli } from '../harness/programs.js';
import { gitEnv } from './git-repository.js';

/** What `projectrun run --dry-run` would upload: the files and links by path, and the folders. */
export async function uploadOf(folder: string, args: string[] = [], env: Record<string, string | undefined> = {}) {
  const { exitCode, stdout, stderr } = await cli(['run', '.', '--dry-run', ...args], {
    cwd: folder,
    env: { ...gitEnv, XDG_CONFIG_HOME: '/nonexistent', ...env },
  });
  const archive = parseAllDocuments(stdout)[1]?.toJS().binaryData['project.tar.gz'];
  const contents: Promise<[string, string]>[] = [];
  const folders: string[] = [];
  const onReadEntry = (entry: ReadEntry) => {
    const content = text(entry);
    if (entry.type === 'Directory') folders.push(entry.path);
    else contents.push(content.then((all) => [entry.path, all]));
  };
  if (archive)
    await new Promise((done) => new Parser({ onReadEntry }).on('end', done).end(Buffer.from(archive, 'base64')));
  const files = Object.fromEntries(await Promise.all(contents));
  return { exitCode, stderr, files, paths: Object.keys(files), folders };
}
