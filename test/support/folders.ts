import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';

/** Call at the top of a test file. Returns a maker of folders, which are removed after the file's last test. */
export function useFolders() {
  const root = mkdtempSync(join(tmpdir(), 'projectrun-test-'));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  return (files: Record<string, string | Uint8Array> = {}) => writeFiles(mkdtempSync(join(root, 'folder-')), files);
}

/** A text that starts with `#!` is made executable. */
export function writeFiles(folder: string, files: Record<string, string | Uint8Array>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    const mode = typeof content === 'string' && content.startsWith('#!') ? 0o755 : 0o644;
    writeFileSync(join(folder, path), content, { mode });
  }
  return folder;
}
