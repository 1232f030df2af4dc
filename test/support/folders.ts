import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { type Files, writeFiles } from './files.js';

/** Call at the top of a test file. Returns a maker of folders, which are removed after the file's last test. */
export function useFolders() {
  const root = mkdtempSync(join(tmpdir(), 'projectrun-test-'));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  return (files: Files = {}) => writeFiles(mkdtempSync(join(root, 'folder-')), files);
}
