import { describe, expect, test } from 'vitest';
import { InvalidSpec } from '../../../../src/api/values.js';
import { excerptOf, narrowTo } from '../../../../src/features/project/project.js';
import { resolveInvocation } from '../../../../src/features/project/invocation.js';
import { parseMlproject } from '../../../../src/features/project/mlproject.js';
import answers from './fixtures/mlflow-answers.json' with { type: 'json' };

// Where we differ from MLflow on purpose.
const ourCommands = {
  'extra key with space': "p '--a b' 1",
  'parameters null': 'p',
  'implicit {a}.py': "python '{a}.py' --k 'v w'",
};

// What each refusal must name. MLflow accepts the three formats, and garbles the value.
const ourErrors = {
  'p {x!r}': /"\{x!r\}": formats are not supported, write \{x\}/,
  'p {x:>8}': /formats are not supported/,
  'p {x[0]}': /formats are not supported/,
  'p {x:.2f}': /formats are not supported/,
  'default null': /needs a value for "x"/,
  'default ~': /needs a value for "x"/,
  'p ${HOME}': /"\{HOME\}", which is not a declared parameter \(declared: "x"\); for a literal brace write \{\{/,
  'p {y}': /"\{y\}", which is not a declared/,
  'p {}': /"\{\}", which is not a declared/,
  'p {0}': /"\{0\}", which is not a declared/,
  'p {': /unmatched "\{"/,
  'p }': /unmatched "\}"/,
  'p { x }': /"\{ x \}", which is not a declared/,
  'dotted name': /"\{a.b\}": rename the parameter/,
  'extra fills placeholder?': /"\{y\}", which is not a declared parameter \(declared: none\)/,
  'uri without scheme': /"x" .* must be a URI .* not "\/a"/,
  'short form number': /parameter "x" .* needs a type/,
  'short form null': /parameter "x" .* needs a type/,
  'no command': /"main" needs a command/,
  'command list': /"main" needs a command, as one string/,
  'empty file': /MLproject is empty/,
  'two envs': /docker_env and conda_env/,
  'docker_env no image': /docker_env has no image/,
  'implicit t.r': /no entry point "t.r".*\.py, \.sh or \.R/,
  'implicit t.PY': /no entry point "t.PY"/,
  'implicit main': /no entry point "main" \(the project has: none\)/,
};

describe("MLflow's own answers", () => {
  test.for(answers.cases as any[])('$case', ({ case: name, mlproject, entry_point, params, command }) => {
    const line = () =>
      resolveInvocation(parseMlproject(mlproject), { entryPoint: entry_point, parameters: params }).line;
    const refusal = (ourErrors as any)[name];
    if (refusal) {
      expect(line).toThrow(InvalidSpec);
      expect(line).toThrow(refusal);
      expect(line).not.toThrow('\n');
    } else expect(line()).toBe((ourCommands as any)[name] ?? command);
  });
});

test('an excerpt gives the command that the whole file gives', () => {
  const accepted = (answers.cases as any[]).filter(({ case: name }) => !(name in ourErrors));
  expect(accepted).toHaveLength(45);
  for (const { mlproject, entry_point: entryPoint, params: parameters } of accepted) {
    const resolve = (text: string) => resolveInvocation(parseMlproject(text), { entryPoint, parameters });
    expect(resolve(excerptOf(narrowTo(parseMlproject(mlproject), entryPoint ?? 'main')))).toEqual(resolve(mlproject));
  }
});
