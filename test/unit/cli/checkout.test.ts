import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { sentFromHere } from '../../../src/cli/submit/from-here.js';
import { writeFiles } from '../../support/files.js';
import { useFolders } from '../../support/folders.js';
import { mlproject } from '../../support/projects.js';

// Git stands aside: a "URL" here is the JSON of the files that its checkout holds.
vi.mock('../../../src/cli/submit/git.js', () => ({
  checkOut: (url, _revision, into) => Promise.resolve(writeFiles(into, JSON.parse(url))).then(() => ({})),
  originOf: (name) => Promise.resolve({ name }),
}));

vi.spyOn(console, 'error').mockReturnValue();

const folder = useFolders();
const text = mlproject('train');
const outside = join(folder({ MLproject: text }), 'MLproject');

async function mlprojectSent(location, flags: object = { codeInImage: true }, repository?: string) {
  const { submission } = await sentFromHere(location, {}, { tracking: false, ...flags }, { repository, template: {} });
  return submission.spec.project?.mlproject;
}

test.each([
  ['a file of this machine', { MLproject: { link: outside } }],
  ['such a file by a second link', { MLproject: { link: 'other' }, other: { link: outside } }],
  ['nothing', { MLproject: { link: 'gone' } }],
])("a repository's MLproject must not link to %s", async (_, files) => {
  const location = { url: JSON.stringify(files) };
  const refusal = { exitCode: 2, message: expect.stringMatching(/^MLproject is a link .* no file in the repository/) };
  await expect(mlprojectSent(location)).rejects.toMatchObject(refusal);
  await expect(mlprojectSent(location, {}, 'registry.example/train')).rejects.toMatchObject(refusal);
});

test("it may link to a file above the project's folder", async () => {
  const url = JSON.stringify({ 'wine/MLproject': { link: '../common' }, common: text });
  expect(await mlprojectSent({ url, subPath: 'wine' })).toBe(text);
});

test("in the user's own folder it may link anywhere", async () => {
  expect(await mlprojectSent({ folder: folder({ MLproject: { link: outside } }) })).toBe(text);
});
