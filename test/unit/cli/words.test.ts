import { afterEach, expect, test, vi } from 'vitest';
import { stateOf } from '../../../src/cli/follow/watcher.js';
import { selectWork } from '../../../src/cli/session.js';
import { checkFlagsAgainst } from '../../../src/cli/submit/template.js';

afterEach(() => void vi.restoreAllMocks());

test.each([
  ['Running', 'running', 'train: Running'],
  ['Running', '1 of 2 pods running', 'train: Running: 1 of 2 pods running'],
  ['Retrying', 'it crashed', 'train: Running (Retrying): it crashed'],
])('a state says nothing twice: %s, %s', (reason, message, line) => {
  const run: any = { metadata: { name: 'train' }, status: { phase: 'Running', reason, message } };
  expect(stateOf({ run, deleted: false })).toBe(line);
});

test('a label in place of a name points to -l', async () => {
  await expect(selectWork({} as any, ['sweep=lr'])).rejects.toThrow('to choose by label, put -l before it');
});

test("a repository that clashes with a template's source is named where it was given", () => {
  const template = { source: { configMap: { name: 'code' } } };
  expect(() => checkFlagsAgainst(template, { tracking: true }, { repository: 'registry.example/train' })).toThrow(
    "leave out the backend config's repository-uri",
  );
});

test("a backend config that displaces a template's Job gets a warning", () => {
  const said = vi.spyOn(console, 'error').mockReturnValue();
  const withJob = { jobTemplate: {} };
  checkFlagsAgainst({}, { tracking: true }, withJob);
  checkFlagsAgainst(withJob, { tracking: true }, {});
  expect(said).not.toHaveBeenCalled();
  checkFlagsAgainst(withJob, { tracking: true }, withJob);
  expect(said.mock.calls).toEqual([[expect.stringContaining("replaces the template's jobTemplate whole")]]);
});
