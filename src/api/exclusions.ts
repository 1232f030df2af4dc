/** Fields of a run that cannot go together. The CRDs refuse them; the operator checks a spec merged with its template. */
export const exclusions = [
  { field: 'project', other: 'command', why: 'the entry point is the command' },
  { field: 'project', other: 'args', why: 'pass values in project.parameters' },
  { field: 'ray', other: 'torch', why: 'choose one way to distribute the run' },
] as const;

export const TORCH_RETRIES = 'torch excludes retries: a Job would restart only the rank that failed';
export const BUILD_NEEDS_SOURCE = 'build needs source: the code to build';
