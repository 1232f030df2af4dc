import { ROLE_LABEL } from '../../api/labels.js';
import { create } from '../../kube/actions.js';
import type { KubeClient } from '../../kube/client.js';
import { isOwnedBy, timestamp, type ConfigMap } from '../../kube/objects.js';
import { configMaps } from '../../kube/resources.js';
import { readAhead } from '../../project/read-once.js';
import { childMetadata, childName, watchChildren } from '../../run/children.js';
import type { Feature, Plan, RunView } from '../../run/feature.js';
import { withinLimit } from '../deadline.js';
import { SourceError } from '../error.js';
import { projectDir } from '../fetcher.js';
import { isPrepared, needsMlproject, prepared, sourceFailed } from '../prepared.js';
import { addWorkspace, explainFetchFailure, fetchingUser } from '../workspace.js';
import { contentsOf, frozenCopy, type Contents } from './contents.js';
import { configMapFetcher } from './fetcher.js';

const COPY = 'source';

/** The user's ConfigMap until the copy exists; from then on only the copy counts. */
interface Found {
  original?: ConfigMap;
  copied?: Contents;
  fault?: string;
}

/** `source.configMap`: the operator copies it and reads the MLproject itself, so the run's first pod is its real one. */
export function configMapFeature(image: string): Feature<Found> {
  return {
    name: 'ConfigMap',
    watches: [watchChildren(configMaps, withoutCode)],
    appliesTo: ({ spec }) => spec.source?.configMap !== undefined,
    observe,
    plan,
    shape(draft, { run, spec }) {
      if (!spec.build)
        addWorkspace(draft, configMapFetcher(image, childName(run, COPY), fetchingUser(draft)), projectDir());
    },
    explainFailure: explainFetchFailure,
  };
}

function withoutCode(configMap: ConfigMap): ConfigMap {
  const role = configMap.metadata.labels?.[ROLE_LABEL];
  return role === 'prepare' || role === 'build' ? { metadata: configMap.metadata } : configMap;
}

/** A run that was restored from a backup has a new UID, and the copy that its status names went with the old one. */
function needsCopy({ run, status, stage }: RunView): boolean {
  if (!isPrepared(status)) return true;
  return stage === 'preparing' && !status.build?.image && status.source?.configMap !== childName(run, COPY);
}

async function observe(view: RunView, client: KubeClient): Promise<Found> {
  const { run, spec, stage, cache } = view;
  const name = spec.source?.configMap?.name;
  if (!name || stage !== 'preparing' || !needsCopy(view)) return {};
  const { namespace, uid } = run.metadata;
  const ref = { namespace, name: childName(run, COPY) };
  const copy = cache.get(configMaps, ref) && (await client.find(configMaps, ref));
  if (!copy) return { original: await client.find(configMaps, { namespace, name }) };
  if (!isOwnedBy(copy, uid)) return { fault: `its copy's name, ${ref.name}, is taken` };
  try {
    const copied = await contentsOf(copy, needsMlproject(spec));
    if (copied.mlproject) await readAhead(copied.mlproject.toString(), spec.project?.entryPoint);
    return { copied };
  } catch (error) {
    if (error instanceof SourceError) return { fault: error.message };
    throw error;
  }
}

function plan(view: RunView, { original, copied, fault }: Found): Plan {
  const { run, spec, status, stage, now } = view;
  if (!needsCopy(view)) return {};
  if (stage !== 'preparing') return { status: { source: undefined } };
  const subject = `ConfigMap "${spec.source?.configMap?.name ?? ''}"`;
  if (fault) return sourceFailed(`${subject}: ${fault}`);
  if (copied) return accept(copied, subject, view);
  if (original) {
    const copy = frozenCopy(original, childMetadata(run, 'prepare', COPY));
    return { hold: { reason: 'Preparing', message: `copying ${subject}` }, actions: [create(configMaps, copy)] };
  }
  // Users' ConfigMaps are not watched: that would mean holding all of a cluster's.
  const since = status.source?.preparingSince ?? timestamp(now);
  const hold = { reason: 'ConfigError', message: `${subject}, the source, does not exist` };
  const waiting = { hold, status: { source: { ...status.source, preparingSince: since } }, retry: true };
  return withinLimit(waiting, { reason: 'SourceFailed', since, now });
}

function accept({ digest, mlproject }: Contents, subject: string, view: RunView): Plan {
  if (digest !== (view.status.source?.digest ?? digest))
    return sourceFailed(`${subject} has changed since the run first copied it: create the run under a new name`);
  return prepared({ configMap: childName(view.run, COPY), digest }, mlproject, view);
}
