import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readDocuments } from '../../../src/cli/render/documents.js';
import { printJobs, renderJob } from '../../../src/cli/render/jobs.js';
import { useFolders } from '../../support/folders.js';

const folder = useFolders();

const head = (kind: string, name: string) =>
  `apiVersion: projectrun.dev/v1alpha1\nkind: ${kind}\nmetadata: {name: ${name}}\n`;
const run = (spec: string) => `${head('ProjectRun', 'a')}spec: ${spec}\n`;

function render(text: string) {
  const { runs, templates } = readDocuments(text);
  return runs.map((each) => renderJob(each, templates));
}

test('runs find their template in the file, and other kinds are passed over', () => {
  const template = `${head('ProjectRunTemplate', 't')}spec: {image: img, jobTemplate: {spec: {activeDeadlineSeconds: 2}}}\n`;
  const [draft, ...others] = render(
    [run('{templateRef: {name: t}, args: [x]}'), 'kind: ConfigMap\n', '', template].join('---\n'),
  );
  expect(draft).toMatchObject({ main: { image: 'img', args: ['x'] }, job: { spec: { activeDeadlineSeconds: 2 } } });
  expect(others).toEqual([]);
});

test('YAML is read as kubectl reads it', () => {
  const pod = '{hostPID: no, volumes: [{name: v, secret: {defaultMode: 0644}}]}';
  const [draft] = render(
    `\uFEFF${run(`{image: i, env: null, args: [2030-01-01, 1:30, e, .], jobTemplate: {spec: {template: {spec: ${pod}}}}}`)}`.replaceAll(
      '\n',
      '\r\n',
    ),
  );
  expect(draft!.main.args).toEqual(['2030-01-01', '1:30', 'e', '.']);
  expect(draft!.pod).toMatchObject({ hostPID: false, volumes: [{ secret: { defaultMode: 420 } }] });
});

test.for(['0o17', '017', '1e3', 'y'])('the argument %s is printed so that kubectl reads text', async (argument) => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  const filename = join(folder({ 'run.yaml': run(`{image: i, args: ["${argument}"]}`) }), 'run.yaml');
  await printJobs({ filename, output: 'yaml' });
  expect(write).toHaveBeenCalledWith(expect.stringContaining(`- "${argument}"\n`));
});

test.each([
  [run('{image: i, comand: [x]}'), /ProjectRun "a": spec: .*"comand"/],
  [run('{image: i, timeout: 5}'), /spec\.timeout: must be a duration/],
  [run('{templateRef: {name: t}}'), /"t" is not in the file/],
  [run('{image: i, command: [x], project: {}}'), /project excludes command/],
  [head('Projectrun', 'a'), /no kind "Projectrun"/],
  ['a: *missing', /not valid YAML.*missing/],
  [`${head('ProjectRun', 'My_Run')}spec: {image: i}`, /metadata\.name: takes lower-case/],
  ['a: [', /not valid YAML.*line 1/],
])('a mistake is named (%#)', (text, message) => {
  expect(() => render(text)).toThrow(message);
});
