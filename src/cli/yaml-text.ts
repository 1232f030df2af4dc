import { stringify } from 'yaml';

// kubectl reads YAML 1.1, and also takes 1.2's `0o17` for a number: quote what either would not read as text.
const options = { version: '1.1', compat: 'core', lineWidth: 0, aliasDuplicateObjects: false } as const;

/** One document for each object, for `kubectl apply -f -`. */
export function yamlText(objects: object[]): string {
  return objects.map((object) => stringify(object, options)).join('---\n');
}
