import type { SweepSpec } from '../../api/sweep.js';
import { CliError } from '../output.js';

export interface WandbSweep {
  /** Only what the file says. */
  spec: Omit<SweepSpec, 'run'>;
  /** The program's argv, without the swept values that `passAs` appends. */
  command?: string[];
  name?: string;
  project?: string;
  warnings: string[];
}

/** Reads a Weights & Biases sweep file. Throws `CliError`. */
export function readWandbSweep(path: string): WandbSweep {
  throw new CliError(`cannot read ${path}: sweep files are not supported yet`);
}
