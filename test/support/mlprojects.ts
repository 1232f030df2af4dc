export const times = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join('');

export const withMain = (parameters: string, command = 'train') =>
  `docker_env: {image: busybox}\nentry_points:\n  main:\n    parameters: ${parameters}\n    command: ${command}\n`;

/** Anchors `l0` to `l<levels>`, each made of the one before. */
const ladder = (first: string, levels: number, step: (alias: string) => string) =>
  `l0: &l0 ${first}\n${times(levels, (index) => `l${index + 1}: &l${index + 1} ${step(`*l${index}`)}\n`)}`;

const long = `long: &long ${'x'.repeat(50_000)}\n`;

/** Files within 256 KiB that would cost far more than their size, and what the refusal of each says. */
export const costly: Record<string, [text: string, message: RegExp]> = {
  'empty-lists': [
    ladder('[]', 30, (alias) => `[${alias}, ${alias}]`) + withMain('{x: {default: *l30}}'),
    /limit of 500,000 values/,
  ],
  merges: [ladder('{}', 40, (alias) => `{<<: [${alias}, ${alias}]}`) + withMain('{}'), /limit of 500,000 values/],
  'long-aliases': [long + withMain(`{x: {default: [${'*long, '.repeat(90)}]}}`), /limit of 4,000,000 characters/],
  'long-defaults': [long + withMain(`{${times(60, (index) => `p${index}: {default: *long}, `)}}`), /limit of 256 KiB/],
  'long-variables': [
    `${long}docker_env: {image: a, environment: [${times(60, (index) => `[V${index}, *long], `)}]}\nentry_points: {main: {command: a}}`,
    /limit of 256 KiB/,
  ],
  brackets: [`deep: ${'['.repeat(120_000)}${']'.repeat(120_000)}\n${withMain('{}')}`, /limit of 100 levels/],
  dashes: [`deep:\n${'- '.repeat(120_000)}x\n${withMain('{}')}`, /limit of 100 levels/],
  'deep-aliases': [ladder('[]', 200, (alias) => `[${alias}]`) + withMain('{}'), /limit of 100 levels/],
  commas: [`list: [${','.repeat(90_000)}]\n`, /not valid YAML: Unexpected , in flow sequence at line 1, column \d/],
  tokens: [`list: [${'1,'.repeat(120_000)}]\n${withMain('{}')}`, /limit of 100,000 YAML tokens/],
  number: [withMain(`{x: {default: 1${':1'.repeat(120_000)}}}`), /over 4300 digits/],
  indentation: [`a:\n${' '.repeat(100_000)}command: "${'\n'.repeat(100_000)}x"\n`, /limit of 4,000,000 characters/],
  placeholders: [withMain(`{x: {default: ${'v'.repeat(100_000)}}}`, `a ${'{x}'.repeat(40_000)}`), /limit of 128 KiB/],
};
