import { posix } from 'node:path';
import { InvalidSpec } from '../api/invalid-spec.js';
import { maxLineBytes } from './limits.js';
import { listNames } from './names.js';
import type { EntryPoint, Mlproject, Parameter } from './mlproject.js';
import { fillPlaceholders, lineTooLong, shellQuote } from './placeholders.js';

export interface Invocation {
  entryPoint: string;
  /** The shell command line. */
  line: string;
  /** What the program receives, unquoted: declared parameters with their defaults, then the undeclared. */
  parameters: Record<string, string>;
  warnings: string[];
}

interface Request {
  entryPoint?: string;
  parameters?: Record<string, string | number | boolean>;
}

export function resolveInvocation(project: Mlproject, { entryPoint = 'main', parameters = {} }: Request): Invocation {
  const given = new Map(Object.entries(parameters).map(([name, value]) => [name, String(value)]));
  const declared = findEntryPoint(project, entryPoint);
  const where = `entry point ${listNames([entryPoint])}`;
  if (!declared.command?.trim()) throw new InvalidSpec(`MLproject: ${where} needs a command, as one string`);

  const values = declaredValues(declared.parameters, given, where);
  const extras = [...given].filter(([name]) => !values.has(name));
  const command = fillPlaceholders(declared.command, values, `MLproject: the command of ${where}`);
  // Left in place, the last line break of a `command: |` block would make the extras a command of their own.
  const line = [
    command.trimEnd(),
    ...extras.map(([name, value]) => `${shellQuote(`--${name}`)} ${shellQuote(value)}`),
  ].join(' ');
  if (line.includes('\0')) throw new InvalidSpec(`the command of ${where} holds a NUL character: remove it`);
  if (Buffer.byteLength(line) > maxLineBytes) throw lineTooLong(`the command of ${where}`);
  const warnings = [...values]
    .filter(
      ([name, value]) =>
        declared.parameters.get(name)?.type === 'path' && /^(?:\w+:\/\/|(?:runs|models|dbfs):\/)/.test(value),
    )
    .map(([name]) => `path parameter ${listNames([name])} is a URI: it is passed on as it is, not downloaded`);
  return { entryPoint, line, parameters: Object.fromEntries([...values, ...extras]), warnings };
}

function declaredValues(
  declared: Map<string, Parameter>,
  given: Map<string, string>,
  where: string,
): Map<string, string> {
  const values = new Map<string, string>();
  const missing: string[] = [];
  for (const [name, parameter] of declared) {
    const value = given.get(name) ?? parameter.default;
    if (value === undefined) missing.push(name);
    else if (parameter.type === 'uri' && !/^[a-z][a-z\d+.-]*:/i.test(value)) {
      throw new InvalidSpec(
        `parameter ${listNames([name])} of ${where} must be a URI such as s3://bucket/key, not ${listNames([value])}`,
      );
    } else values.set(name, value);
  }
  if (missing.length > 0) {
    // A name that is given and not declared is often the missing one, misspelt.
    const strays = [...given.keys()].filter((name) => !declared.has(name));
    const hint = strays.length > 0 ? `; it was given ${listNames(strays)}, which it does not declare` : '';
    throw new InvalidSpec(
      `${where} needs a value for ${listNames(missing)} (its parameters: ${listNames(declared.keys())})${hint}`,
    );
  }
  return values;
}

export function findEntryPoint(project: Mlproject, name: string): EntryPoint {
  const declared = project.entryPoints.get(name);
  if (declared) return declared;
  const command = scriptCommand(name.startsWith('-') ? `./${name}` : name);
  if (command) return { command: command.replace(/[{}]/g, '$&$&'), parameters: new Map() };
  throw new InvalidSpec(
    `no entry point ${listNames([name])} (the project has: ${listNames(project.entryPoints.keys())}); a .py, .sh or .R file can be named too`,
  );
}

export function isScript(entryPoint: string): boolean {
  return scriptCommand(entryPoint) !== undefined;
}

function scriptCommand(file: string): string | undefined {
  switch (posix.extname(file)) {
    case '.py':
      return `python ${shellQuote(file)}`;
    case '.sh':
      return `bash ${shellQuote(file)}`;
    case '.R': {
      // The name sits in an R string, inside the shell's double quotes.
      const name = file.replace(/['\\]/g, '\\$&').replace(/["$`\\]/g, '\\$&');
      return `Rscript -e "mlflow::mlflow_source('${name}')" --args`;
    }
    default:
      return undefined;
  }
}
