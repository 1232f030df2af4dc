import { stringify, type Tags } from 'yaml';

// kubectl reads YAML 1.1, and also takes 1.2's `0o17` for a number: quote what either would not read as text.
const options = { version: '1.1', compat: 'core', lineWidth: 0, aliasDuplicateObjects: false } as const;

/** One document for each object, for `kubectl apply -f -`. */
export function yamlText(objects: object[]): string {
  return objects.map((object) => stringify(object, options)).join('---\n');
}

/** kubectl leaves dates and `1:30` as text, and `.` and `e1` too, which the library takes for numbers. */
export function asKubectl(tags: Tags): Tags {
  return tags.flatMap((tag): Tags => {
    if (typeof tag === 'string' || tag.collection) return [tag];
    if (tag.tag.endsWith(':timestamp') || tag.format === 'TIME') return [];
    if (!tag.tag.endsWith(':float') || !tag.test) return [tag];
    return [{ ...tag, test: new RegExp(`(?=[-+]?\\.?\\d)${tag.test.source}`) }];
  });
}
