import { InvalidSpec } from '../api/invalid-spec.js';
import { scalarsAsText } from '../api/values.js';
import { listNames } from '../project/names.js';
import { projectOf } from '../project/of-run.js';
import type { Values } from './client.js';
import { isMlflowKey, KEY_RULE } from './names.js';
import type { Subject } from './subject.js';

const MAX_VALUE_LENGTH = 6000;

/** The parameters to log, as the program receives them, and what MLflow cannot take of them. */
export function loggedParameters(subject: Subject): { params: Values; warnings: string[] } {
  const all = subject.spec.tracking?.logParameters === false ? [] : Object.entries(parametersOf(subject));
  const logged = all.filter(([name]) => isMlflowKey(name));
  const misnamed = all.filter(([name]) => !isMlflowKey(name));
  const long = logged.filter(([, value]) => value.length > MAX_VALUE_LENGTH);
  const warn = (which: [string, string][], what: string): string[] =>
    which.length > 0 ? [`spec.project.parameters: ${listNames(which.map(([name]) => name))} ${what}`] : [];
  return {
    params: Object.fromEntries(logged),
    warnings: [
      ...warn(misnamed, `not logged to MLflow, whose names are ${KEY_RULE}`),
      ...warn(long, `cut by MLflow at ${MAX_VALUE_LENGTH} characters; the program gets all of it`),
    ],
  };
}

/** Tags show the parameters while the run is under way, and keep the given spelling where the program logs another. */
export function parameterTags(params: Values): Values {
  const tags = Object.entries(params).map(([name, value]) => [`projectrun.dev/param.${name}`, value] as const);
  return Object.fromEntries(tags.filter(([key]) => isMlflowKey(key)));
}

/** While the MLproject is unread, or if it is broken, the defaults are unknown but the given values are not. */
function parametersOf(subject: Subject): Values {
  let given: Values = {};
  try {
    given = Object.fromEntries(scalarsAsText(subject.spec.project?.parameters, 'spec.project.parameters'));
    return projectOf(subject)?.invocation.parameters ?? given;
  } catch (error) {
    if (error instanceof InvalidSpec) return given;
    throw error;
  }
}
