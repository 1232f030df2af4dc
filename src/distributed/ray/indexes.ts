/** Ascending numbers as a Job lists its completed indexes: `1,3-5`. */
export function formatIndexes(indexes: readonly number[]): string {
  const firsts = indexes.filter((index, at) => indexes[at - 1] !== index - 1);
  const lasts = indexes.filter((index, at) => indexes[at + 1] !== index + 1);
  return firsts.map((first, at) => (first === lasts[at] ? first : [first, lasts[at]].join('-'))).join(',');
}

export function parseIndexes(text: string): number[] {
  return [...text.matchAll(/(\d+)(?:-(\d+))?/g)].flatMap(([, first, last = first]) =>
    Array.from({ length: Number(last) - Number(first) + 1 }, (_, offset) => Number(first) + offset),
  );
}
