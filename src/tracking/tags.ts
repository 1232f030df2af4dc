import { InvalidSpec } from '../api/invalid-spec.js';
import { hasEnded } from '../api/kinds.js';
import type { TrackingSpec } from '../api/tracking.js';
import { scalarsAsText } from '../api/values.js';
import type { Values } from './client.js';
import { UID_TAG } from './link.js';
import { isMlflowKey, KEY_RULE } from './names.js';
import type { Subject } from './subject.js';

const OUR_PREFIX = 'projectrun.dev/';
const MAX_VALUE_LENGTH = 8000;
const MAX_RUN_NAME_LENGTH = 250;

/** The tags that the user asked for. Throws `InvalidSpec` for one that MLflow would refuse or cut. */
export function givenTags(tracking: TrackingSpec | undefined): Values {
  const tags = scalarsAsText(tracking?.tags, 'spec.tracking.tags');
  for (const [key, value] of tags) {
    const refuse = (why: string): InvalidSpec =>
      new InvalidSpec(`spec.tracking.tags: ${JSON.stringify(key.slice(0, 100))} ${why}`);
    // MySQL compares keys without regard to case.
    if (key.toLowerCase().startsWith(OUR_PREFIX)) throw refuse(`is under ${OUR_PREFIX}, which is reserved: rename it`);
    if (!isMlflowKey(key)) throw refuse(`is not a name that MLflow accepts: use ${KEY_RULE}`);
    const limit = key === 'mlflow.runName' ? MAX_RUN_NAME_LENGTH : MAX_VALUE_LENGTH;
    if (value.length > limit) throw refuse(`is longer than MLflow's limit of ${limit} characters: shorten it`);
  }
  return Object.fromEntries(tags);
}

/** Sent once, with the run's creation, so that the user's code may change them afterwards. */
export function initialTags({ run: { metadata }, spec }: Subject): Values {
  const git = spec.source?.git;
  const gitName = git && (git.subPath ? `${git.url}#${git.subPath}` : git.url);
  return {
    ...present({
      'mlflow.runName': metadata.name.slice(0, MAX_RUN_NAME_LENGTH),
      'mlflow.source.name': gitName ?? `${metadata.namespace}/${metadata.name}`,
      'mlflow.source.type': spec.project ? 'PROJECT' : 'JOB',
      'mlflow.source.git.repoURL': git?.url,
      'mlflow.project.entryPoint': spec.project && (spec.project.entryPoint ?? 'main'),
      'mlflow.project.env': 'docker',
      'mlflow.project.backend': 'kubernetes',
    }),
    ...givenTags(spec.tracking),
    ...present({ 'mlflow.runName': spec.tracking?.runName, 'mlflow.parentRunId': spec.tracking?.parentRunId }),
    'projectrun.dev/name': metadata.name,
    'projectrun.dev/namespace': metadata.namespace,
    [UID_TAG]: metadata.uid,
  };
}

/** What becomes known as the run goes on. A tag that the user gave stays theirs. */
export function learnedTags({ spec, status }: Subject): Values {
  const [uri, digest] = (status.build?.image ?? spec.image ?? status.image)?.split('@') ?? [];
  const ended = hasEnded(status.phase);
  const tags = present({
    'mlflow.source.git.commit': status.source?.commit,
    'mlflow.source.git.branch': status.source?.branch,
    'mlflow.docker.image.uri': uri,
    'mlflow.docker.image.id': digest ?? status.image?.split('@')[1],
    'projectrun.dev/attempts': status.attempts ? String(status.attempts) : undefined,
    'projectrun.dev/reason': ended ? status.reason : undefined,
    'projectrun.dev/message': ended ? status.message : undefined,
  });
  return Object.fromEntries(Object.entries(tags).filter(([key]) => spec.tracking?.tags?.[key] === undefined));
}

function present(tags: Record<string, string | undefined>): Values {
  return Object.fromEntries(Object.entries(tags).filter((tag): tag is [string, string] => tag[1] !== undefined));
}
