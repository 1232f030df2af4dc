import type { RunSpec, TemplateSpec } from '../../api/run-spec.js';
import type { Build } from '../../image/publish.js';
import { projectOf } from '../../project/of-run.js';
import { readOnce } from '../../project/read-once.js';
import { CliError } from '../errors.js';
import { say } from '../follow/report.js';
import type { RunOptions } from '../run.js';
import type { BackendConfig } from './backend-config.js';
import { checkNamesForImage, checkScript, filesToSend } from './files.js';
import { localCode, readMlproject } from './local-code.js';
import { type Location, stemOf } from './location.js';
import { packFolder } from './pack.js';
import { annotationsFor, trackingFor } from './provenance.js';
import type { Submission } from './submission.js';
import { declinesLfs, withTemplate } from './template.js';

export interface Prepared {
  submission: Submission;
  /** A build that is still to be done. */
  build?: Build;
}

/** Code that is read on this machine, and so can be checked here. */
export async function sentFromHere(
  location: Location,
  flagged: RunSpec,
  options: RunOptions,
  { repository, image, template }: BackendConfig & { template: TemplateSpec },
): Promise<Prepared> {
  if (options.gitSecret) say('warning: --git-secret is ignored: the code is read on this machine');
  const code = await localCode(location, options.version, !declinesLfs(template, options));
  const { folder, origin, checkout } = code;
  const tracking = trackingFor(options, origin, template.tracking);
  const spec = { ...flagged, project: { ...flagged.project, mlproject: readMlproject(folder, checkout) }, tracking };
  const merged = withTemplate(template, spec);
  const { mlproject: text, entryPoint } = merged.project ?? {};
  if (text === undefined && entryPoint === undefined) {
    throw new CliError(`${origin.name} has no MLproject file: add one, or name a script with -e`);
  }
  projectOf({ spec: { project: merged.project }, status: {} });
  const mlproject = readOnce(text, entryPoint);
  const script = entryPoint !== undefined && !mlproject.entryPoints.has(entryPoint) ? entryPoint : undefined;
  if (script !== undefined && !options.codeInImage) checkScript(folder, script);

  const baseImage = merged.image ?? mlproject.image ?? image;
  // In the cluster, the template's Job or its build may yet supply one.
  if (baseImage === undefined && (repository !== undefined || !(template.jobTemplate ?? template.build))) {
    throw new CliError('the project names no image: give --image, or set docker_env.image in the MLproject');
  }
  if (origin.dirty) say('The folder has uncommitted changes; the run records that');
  const submission = { stem: mlproject.name ?? stemOf(location), annotations: annotationsFor(origin), spec };
  if (options.codeInImage) return { submission };
  const entries = await filesToSend(code, script);
  if (repository !== undefined && baseImage !== undefined) {
    checkNamesForImage(entries);
    return { submission, build: { folder, entries, baseImage, repository } };
  }
  return { submission: { ...submission, code: { binaryData: await packFolder(folder, entries) } } };
}
