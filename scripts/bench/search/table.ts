export const row = (...cells: string[]) => console.log(`| ${cells.join(' | ')} |`);

export function heading(...cells: string[]) {
  row(...cells);
  row(...cells.map(() => '---'));
}

/** Interpolated between the two nearest values, as NumPy does. */
export function quartiles(values: number[]): [low: number, median: number, high: number] {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (share: number) => {
    const place = share * (sorted.length - 1);
    const [below, above] = [sorted[Math.floor(place)]!, sorted[Math.ceil(place)]!];
    return below + (above - below) * (place % 1);
  };
  return [at(0.25), at(0.5), at(0.75)];
}

export function spread(values: number[]) {
  const [low, median, high] = quartiles(values).map((value) => Number(value.toPrecision(3)));
  return `${median} (${low} to ${high})`;
}
