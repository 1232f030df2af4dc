import { InvalidSpec } from '../api/invalid-spec.js';
import { maxLineBytes } from './limits.js';
import { listNames } from './names.js';

/** Python's `shlex.quote`. */
export function shellQuote(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`;
}

export function lineTooLong(where: string): InvalidSpec {
  return new InvalidSpec(`${where} is over Linux's limit of 128 KiB: pass large values in a file`);
}

const literalBraces = 'for a literal brace write {{ or }}';

/** Python's `str.format` with plain names only: conversions and format specs would act on text that is already quoted. */
export function fillPlaceholders(command: string, values: Map<string, string>, where: string): string {
  let filled = 0;
  return command.replace(/\{\{|\}\}|\{([^{}]*)\}|[{}]/g, (match, name: string | undefined) => {
    if (match === '{{' || match === '}}') return match.charAt(0);
    if (name === undefined) throw new InvalidSpec(`${where} has an unmatched "${match}": ${literalBraces}`);
    const [field = ''] = name.split(/[!:.[]/);
    const value = values.get(field);
    if (value !== undefined && field === name) {
      // Counted on the way: a long value in many places would fill the memory before the line could be measured.
      filled += value.length;
      if (filled > maxLineBytes) throw lineTooLong(where);
      return shellQuote(value);
    }
    if (value !== undefined) {
      throw new InvalidSpec(
        `${where} uses ${listNames([match])}: formats are not supported, write {${field.slice(0, 100)}}`,
      );
    }
    if (values.has(name)) {
      throw new InvalidSpec(`${where} uses ${listNames([match])}: rename the parameter, without ".", ":", "!" or "["`);
    }
    throw new InvalidSpec(
      `${where} uses ${listNames([match])}, which is not a declared parameter (declared: ${listNames(values.keys())}); ${literalBraces}`,
    );
  });
}
