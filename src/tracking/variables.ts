import type { RunStatus } from '../api/run-status.js';
import { literal, type Draft } from '../run/draft.js';

const PLACEHOLDER = '<set by the operator>';

/** Points MLflow's client at the run. With no cluster, as in `projectrun render`, the values are not known. */
export function setVariables(draft: Draft, link: RunStatus['tracking'], uri: string | undefined): void {
  const values = {
    MLFLOW_RUN_ID: link?.runId,
    MLFLOW_TRACKING_URI: uri,
    MLFLOW_EXPERIMENT_ID: link?.experimentId,
  };
  const given = draft.main.env ?? [];
  const replaced = given.filter(({ name }) => Object.hasOwn(values, name));
  draft.warnings.push(...replaced.map(({ name }) => `env: ${name} is replaced, since spec.tracking sets it`));
  // First, so that the user's own variables can use $(MLFLOW_RUN_ID).
  draft.main.env = [
    ...Object.entries(values).map(([name, value = PLACEHOLDER]) => ({ name, value: literal(value) })),
    ...given.filter((variable) => !replaced.includes(variable)),
  ];
}
