import { appendFileSync } from 'node:fs';
import type { Reporter, SerializedError, TestModule } from 'vitest/node';

const brief = (where: string, errors: readonly SerializedError[] = []) =>
  errors.map(({ message, stacks = [] }) => {
    const frames = stacks.slice(0, 4).map(({ file, line }) => `\n  at ${file}:${line}`);
    return `FAIL ${where}\n  ${message.slice(0, 800)}${frames.join('')}\n`;
  });

/** Keeps each layer's failures for the last lines of the output, which may be all that a CI system shows. */
export default class FailureReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[], unhandled: readonly SerializedError[]) {
    const failures = modules.flatMap((module) => [
      ...brief(module.relativeModuleId, module.errors()),
      ...[...module.children.allSuites()].flatMap((suite) => brief(suite.fullName, suite.errors())),
      ...[...module.children.allTests('failed')].flatMap((test) =>
        brief(`${module.relativeModuleId} > ${test.fullName}`, test.result().errors),
      ),
    ]);
    const all = [...failures, ...brief('outside any test', unhandled)];
    if (all.length > 0) appendFileSync(process.env.HARNESS_FAILURES!, all.join(''));
  }
}
