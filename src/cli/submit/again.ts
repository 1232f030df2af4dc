import type { ProjectRun } from '../../api/kinds.js';
import { EXPERIMENT_SERVER_ANNOTATION } from '../../api/labels.js';
import type { RunSpec } from '../../api/run-spec.js';
import type { RunStatus } from '../../api/run-status.js';
import { projectOf } from '../../features/project/project.js';
import { configMaps } from '../../kube/resources.js';
import { parsePairs, type ClusterOptions, type LaunchOptions } from '../options.js';
import { CliError, EXIT } from '../output.js';
import { getRun, type Session } from '../session.js';
import { checkName, launch, printManifests, type Submission } from './launch.js';

/** With these labels, a deployment tool would take the copy for its own, and prune it. */
const deployersLabel =
  /(?:fluxcd\.io|argoproj\.io|helm\.sh|applyset\.kubernetes\.io)\/|^app\.kubernetes\.io\/(?:instance|managed-by)$/;

export async function submitAgain(
  session: Session,
  name: string,
  options: ClusterOptions & LaunchOptions,
): Promise<number> {
  checkName(options.name);
  const old = await getRun(session, name);
  const { labels = {}, annotations = {} } = old.metadata;
  const submission: Submission = {
    stem: old.metadata.name.replace(/-[\da-f]{8}$/, ''),
    name: options.name,
    labels: {
      ...Object.fromEntries(Object.entries(labels).filter(([key]) => !deployersLabel.test(key))),
      ...parsePairs(options.label, '--label'),
    },
    annotations: {
      ...Object.fromEntries(
        Object.entries(annotations).filter(
          ([key]) => key.startsWith('projectrun.dev/git-') || key === EXPERIMENT_SERVER_ANNOTATION,
        ),
      ),
      'projectrun.dev/rerun-of': old.metadata.name,
    },
    spec: specAgain(old, parsePairs(options.paramList, '-P')),
    code: await codeOf(session, old),
  };
  if (!options.dryRun) return launch(session, submission, options.detach);
  printManifests(submission, options.namespace);
  return EXIT.succeeded;
}

export function specAgain({ spec: written, status = {} }: ProjectRun, parameters?: Record<string, string>): RunSpec {
  const { cancel, suspend, ...spec } = structuredClone(written);
  const { source, project } = status.resolvedSpec ?? written;
  if (source?.git && status.source?.commit) spec.source = { git: { ...source.git, revision: status.source.commit } };
  Object.assign(spec, carriedOver(status.resolvedSpec ?? written, status));
  for (const group of spec.ray?.workerGroups ?? []) delete group.workersToDelete;
  if (parameters) {
    if (!project) throw new CliError('-P needs a run of a project, and this one has a command');
    spec.project = { ...spec.project, parameters: { ...spec.project?.parameters, ...parameters } };
    projectOf({
      spec: { source, project: { ...project, parameters: { ...project.parameters, ...parameters } } },
      // With no MLproject in status there is nothing to check against, and the operator says why.
      status: status.source?.mlproject ? status : {},
    });
  }
  return spec;
}

/** The copy installs the same versions, and records in an MLflow run of its own, beside one that was adopted. */
function carriedOver({ environment, tracking: { runId, ...tracking } = {} }: RunSpec, status: RunStatus): RunSpec {
  const { lock } = status.environment ?? {};
  return {
    ...(lock !== undefined && { environment: { ...environment, lockRef: { name: lock } } }),
    ...(runId !== undefined && { tracking: { ...tracking, experimentId: status.tracking?.experimentId } }),
  };
}

/** The new run gets the files themselves, so that it does not depend on the old run's staying. */
async function codeOf(
  { client, namespace }: Session,
  { metadata, spec, status }: ProjectRun,
): Promise<Submission['code']> {
  const name = status?.source?.configMap ?? spec.source?.configMap?.name;
  if (name === undefined) return undefined;
  const copy = await client.find(configMaps, { namespace, name });
  if (!copy)
    throw new CliError(`the code of run ${metadata.name}, ConfigMap ${name}, is gone: submit the project anew`);
  return { data: copy.data, binaryData: copy.binaryData };
}
