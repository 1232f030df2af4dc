import { InvalidSpec } from '../api/invalid-spec.js';
import { listNames } from './names.js';

/** Python's `shlex.quote`. */
export function shellQuote(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`;
}

const literalBraces = 'for a literal brace write {{ or }}';

/** Python's `str.format` with plain names only: conversions and format specs would act on text that is already quoted. */
export function fillPlaceholders(command: string, values: Map<string, string>, where: string): string {
  return command.replace(/\{\{|\}\}|\{([^{}]*)\}|[{}]/g, (match, name: string | undefined) => {
    if (match === '{{' || match === '}}') return match.charAt(0);
    if (name === undefined) throw new InvalidSpec(`${where} has an unmatched "${match}": ${literalBraces}`);
    const [field = ''] = name.split(/[!:.[]/);
    const value = values.get(field);
    if (value !== undefined && field === name) return shellQuote(value);
    if (value !== undefined) {
      throw new InvalidSpec(`${where} uses ${listNames([match])}: formats are not supported, write {${field}}`);
    }
    if (values.has(name)) {
      throw new InvalidSpec(`${where} uses ${listNames([match])}: rename the parameter, without ".", ":", "!" or "["`);
    }
    throw new InvalidSpec(
      `${where} uses ${listNames([match])}, which is not a declared parameter (declared: ${listNames(values.keys())}); ${literalBraces}`,
    );
  });
}
