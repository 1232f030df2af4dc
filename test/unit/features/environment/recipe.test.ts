import { describe, expect, test } from 'vitest';
import { channelsOf } from '../../../../src/features/environment/installer.js';
import { environmentOf } from '../../../../src/features/environment/recipe.js';
import { parseMlproject } from '../../../../src/features/project/mlproject.js';

function read(files: Record<string, string | Buffer>, spec: object = {}, mlproject?: string) {
  const bytes = new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)]));
  const project = mlproject === undefined ? undefined : parseMlproject(mlproject);
  return environmentOf({ source: { configMap: { name: 'code' } }, ...spec }, project, bytes)?.status;
}

describe('which runs get one', () => {
  const files = { 'requirements.txt': 'numpy', Dockerfile: '' };
  const withImage = (image: unknown) => ({
    jobTemplate: { spec: { template: { spec: { containers: [{ image }] } } } },
  });

  test.each<[string, object, string | undefined, boolean]>([
    ['no image', {}, undefined, true],
    ["MLflow's placeholder for an image", withImage('{replaced with URI of Docker image}'), undefined, true],
    ['an image', { image: 'img' }, undefined, false],
    ["the Job template's image", withImage('img'), undefined, false],
    ["the MLproject's image", {}, 'docker_env: {image: img}', false],
    ['a Dockerfile to build', { build: {} }, undefined, false],
    ['an image and the field', { image: 'img', environment: {} }, undefined, true],
    ['a Dockerfile and the field', { build: {}, environment: {} }, undefined, true],
  ])('%s', (_, spec, mlproject, gets) => expect(read(files, spec, mlproject) !== undefined).toBe(gets));
});

test('the file is the first that there is, unless one is named', () => {
  const order = ['python_env.yaml', 'conda.yaml', 'environment.yml', 'requirements.txt', 'pyproject.toml'];
  const from = (index: number) => Object.fromEntries([...order.slice(index), 'own.yaml'].map((name) => [name, '']));
  expect([0, 1, 2, 3, 4, 5].map((index) => read(from(index))!.file)).toEqual([...order, undefined]);
  expect(read(from(0), {}, 'conda_env: ./own.yaml')!.file).toBe('own.yaml');
  expect(read(from(0), { environment: { file: 'requirements.txt' } }, 'conda_env: own.yaml')!.file).toBe(
    'requirements.txt',
  );
  expect(() => read({}, {}, 'python_env: gone.yaml')).toThrow(
    `the MLproject's python_env names "gone.yaml", which is not`,
  );
  expect(() => read({}, {}, 'conda_env: ../up.yaml')).toThrow("not within the project's folder");
});

test.each<[Record<string, string>, object, string, string | undefined]>([
  [{}, {}, 'python=3.12', undefined],
  [{ 'python_env.yaml': 'python: 3.10' }, {}, 'python=3.10', '3.10'],
  [{ 'python_env.yaml': 'python: "3.8.15"', '.python-version': '3.9' }, {}, 'python=3.8.15', '3.8.15'],
  [{ 'python_env.yaml': 'python: 3.10' }, { environment: { python: '3.11' } }, 'python=3.11', '3.11'],
  [{ 'requirements.txt': '', '.python-version': '3.9\r\n' }, {}, 'python=3.9', '3.9'],
  [{ '.python-version': 'my-virtualenv' }, {}, 'python=3.12', undefined],
  [{ 'conda.yaml': 'dependencies: [python=3.10, python-dateutil]' }, {}, 'python=3.10', undefined],
  ...(
    [
      ['>= 3.9', 'python=3.12'],
      ['>=3.9,<3.13', 'python=3.12'],
      ['~=3.10', 'python=3.12'],
      ['==3.12.*', 'python=3.12'],
      ['>=3.9,<3.12', 'python>=3.9,<3.12'],
      ['~=3.10.0', 'python~=3.10.0'],
      ['!=3.12.*', 'python!=3.12.*'],
      ['>=3.13', 'python>=3.13'],
    ] as const
  ).map(([range, python]): [Record<string, string>, object, string, string] => [
    { 'pyproject.toml': `[project]\nrequires-python = "${range}"` },
    {},
    python,
    range.replace(' ', ''),
  ]),
])('the Python of %j and %j is %s', (files, spec, python, pythonRange) => {
  const { recipe } = read(files, spec)!;
  expect([recipe.python, recipe.pythonRange]).toEqual([python, pythonRange]);
});

test('a conda file reads the same however it was saved', () => {
  const text = `name: x
channels: [pytorch, defaults]
dependencies:
  - _libgcc_mutex=0.1=main
  - python=3.8.13=h12debd9_0
  - conda-forge::numpy >=1.2,<2  # why
  -
  - pip:
    - -r file:requirements.txt
    - "torch==2.1; sys_platform == 'linux'"
variables: {THREADS: 4}
prefix: C:\\Users\\me\\envs\\x
`;
  const recipe = {
    folder: '.',
    python: 'python=3.8.13=h12debd9_0',
    channels: ['pytorch', 'defaults'],
    conda: ['_libgcc_mutex=0.1=main', 'python=3.8.13=h12debd9_0', 'conda-forge::numpy >=1.2,<2', 'pip'],
    requirements: ['-r requirements.txt', "torch==2.1; sys_platform == 'linux'"],
    variables: ['THREADS=4'],
  };
  const windows = `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  for (const saved of [text, windows, Buffer.from(windows, 'utf16le'), `---\n${text}`])
    expect(read({ 'conda.yaml': saved })!.recipe).toEqual(recipe);
  const { conda } = read({ 'conda.yaml': text }, { environment: { python: '3.11' } })!.recipe;
  expect(conda!.filter((spec) => spec.startsWith('python'))).toEqual(['python=3.11']);
});

test.each<[string[], boolean, string[]]>([
  [[], false, ['conda-forge']],
  [['pytorch', 'defaults'], false, ['pytorch', 'defaults']],
  [['pytorch', 'defaults', 'conda-forge'], true, ['pytorch', 'conda-forge']],
  [['pytorch'], false, ['pytorch', 'conda-forge']],
  [['pytorch', 'nodefaults'], false, ['pytorch']],
])('the channels %j, with a mirror: %s', (listed, hasMirror, used) =>
  expect(channelsOf(listed, hasMirror)).toEqual(used),
);

test('pyproject.toml installs the project only if it is a package, and nothing if it only has settings', () => {
  const recipeOf = (text: string) => read({ 'pyproject.toml': text })!.recipe;
  const built = '[project]\nname = "a"\n[build-system]\nrequires = []\n';
  expect(recipeOf(built)).toMatchObject({ pyproject: true, requirements: ['-e .'] });
  expect(recipeOf(`${built}[tool.uv]\npackage = false`).requirements).toBeUndefined();
  expect(recipeOf('[tool.ruff]\nline-length = 1')).toEqual({ python: 'python=3.12' });
});

test("Poetry's own table is read where there is no package to build", () => {
  const text = `[tool.poetry]
package-mode = false
[tool.poetry.dependencies]
python = ">=3.9 <3.11"
a = "^1.2.3"
b = {version = "^0.2", extras = ["x"]}
c = "~1.2.3"
d = "2.0"
e = "*"
f = {version = "1", optional = true}
`;
  expect(read({ 'pyproject.toml': text })!.recipe).toMatchObject({
    python: 'python>=3.9,<3.11',
    requirements: ['a>=1.2.3,<2', 'b[x]>=0.2,<0.3', 'c>=1.2.3,<1.3', 'd==2.0', 'e'],
  });
  expect(() => read({ 'pyproject.toml': `${text}g = {git = "https://x.example"}` })).toThrow(
    'line 11: "g" is given in a form',
  );
});

test('a name that a Git host puts before its address is no login', () => {
  const text =
    'dependencies: [git+https://git@x.example/a, "git+https://org@dev.azure.com/a # why", "-i https://me:${TOKEN}@x.example"]';
  expect(read({ 'python_env.yaml': text })!.recipe.requirements).toHaveLength(3);
});

test('a requirements file may have all that pip takes', () => {
  const lines = [
    ...[
      'numpy',
      'Scikit_Learn >= 1.0, <2 ',
      'a[b, c]~=1.0',
      'a (>=1)',
      'a==1.*',
      'a===odd',
      'torch==2.1.0+cu118',
      'a!=1!2.0rc1',
    ],
    ...[
      'a ; python_version < "3.9"',
      'a==1;sys_platform=="linux"',
      'a==1 \\\n  --hash=sha256:00 \\\n  --hash=sha256:11',
      'a # b=c',
    ],
    ...[
      '-r a.txt',
      '-rb.txt',
      '--requirement=c.txt',
      '-c d.txt',
      '-e .',
      '-e .[dev]',
      '.',
      './lib',
      'wheels/a-1-py3-none-any.whl',
    ],
    ...[
      'a @ https://x.example/a.zip#sha256=0',
      'git+https://x.example/a.git@main#egg=a',
      'a[b]@git+ssh://git@x.example/a',
    ],
    ...[
      '-i https://${TOKEN}@x.example',
      '--extra-index-url https://x.example',
      '-f https://x.example',
      '--pre',
      '--no-binary :all:',
    ],
  ];
  expect(read({ 'requirements.txt': lines.join('\n') })!.recipe.requirements).toEqual(['-r requirements.txt']);
  expect(read({ 'requirements.txt': 'a==1 \\\n  --hash=sha256:00\n'.repeat(9000) })!.file).toBe('requirements.txt');
});

test.each([
  [
    'requirements.txt',
    'a\n\n# c\nnumpy=1.2',
    'requirements.txt, line 4: "numpy=1.2" is not a requirement: write == for a version',
  ],
  ['requirements.txt', 'a \\\n ==1\npip install numpy', 'line 3: "pip install numpy" is not a requirement'],
  ['requirements.txt', 'numpy 1.2', 'line 1: "numpy 1.2" is not a requirement'],
  ['requirements.txt', 'numpy==', 'is not a requirement'],
  ['requirements.txt', '<<<<<<< HEAD', 'is not a requirement'],
  ['requirements.txt', '--index https://me:pass@x.example', '"--index https://***@x.example" is not an option'],
  ['requirements.txt', '-r', 'lacks its value'],
  ['requirements.txt', 'a\n# caf\uFFFD', 'line 2: is not UTF-8'],
  ['requirements.txt', 'a --config-settings x=1', 'has a build option'],
  ['python_env.yaml', 'dependencies:\n  - a\n python: 3', 'python_env.yaml, line 3: not valid YAML'],
  ['python_env.yaml', '\npython: latest', 'line 2: "latest" is not a version'],
  ['python_env.yaml', 'dependencies: numpy', 'line 1: "numpy" is not a list'],
  ['conda.yaml', 'numpy\npandas', 'is not a mapping with "dependencies:"'],
  ['conda.yaml', 'dependencies:\n- numpy\n- --force', 'line 3: "--force" is not a conda package'],
  ['conda.yaml', 'dependencies:\n- numpy: 1.2', 'line 2: an item is not plain text'],
  ['conda.yaml', 'dependencies:\n- pip:\n  - torch=2', 'line 3: "torch=2" is not a requirement'],
  ['conda.yaml', 'dependencies:\n- pip:\n  - -i https://me:pass@x.example', 'conda.yaml, line 3: has a login'],
  ['conda.yaml', 'channels: [https://x.example/t/abc/mine]', 'has a login'],
  ['conda.yaml', '# c\n'.repeat(20_000), 'over the limit of 64 KiB'],
  ['pyproject.toml', '[project]\nname = a', 'pyproject.toml, line 2: not valid TOML'],
  ['pyproject.toml', '[project]\ndependencies = [\n  "a=1",\n]', 'pyproject.toml, line 3: "a=1" is not a requirement'],
])('%s with %j is refused', (file, text, message) => expect(() => read({ [file]: text })).toThrow(message));
