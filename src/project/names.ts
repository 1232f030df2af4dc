/** Names for a message. Quoting keeps a line break or an escape code in a name from acting. */
export function listNames(names: Iterable<string>): string {
  const all = [...names];
  const shown = all.slice(0, 20).map((name) => JSON.stringify(name.slice(0, 100)));
  if (all.length > shown.length) shown.push(`and ${all.length - shown.length} more`);
  return shown.join(', ') || 'none';
}
