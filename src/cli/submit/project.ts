import { basename } from 'node:path';
import type { RunSpec } from '../../api/run-spec.js';
import type { Build } from '../../image/publish.js';
import { projectOf } from '../../project/of-run.js';
import { parseOnce } from '../../project/parse-once.js';
import { literal } from '../../run/draft.js';
import { connect } from '../cluster.js';
import { CliError, EXIT } from '../errors.js';
import { say } from '../follow/report.js';
import type { RunOptions } from '../run.js';
import { type BackendConfig, readBackendConfig } from './backend-config.js';
import { buildImage, checkRepository } from './build.js';
import { launch, rehearse } from './launch.js';
import { checkScript, filesToSend, localCode, readMlproject } from './local-code.js';
import { type Location, parseLocation, withoutCredentials } from './location.js';
import { parsePairs } from './options.js';
import { packFolder } from './pack.js';
import { annotationsFor, trackingFor } from './provenance.js';
import { checkName, printManifests, type Submission } from './submission.js';

interface Prepared {
  submission: Submission;
  /** A build that is still to be done. */
  build?: Build;
}

/** `projectrun run`. Whatever can be checked is checked before anything is built or created. */
export async function submitProject(uri: string, options: RunOptions): Promise<number> {
  // Dying of the signal would leave the scratch directories behind.
  const abandon = (): never => process.exit(EXIT.failed);
  process.on('SIGINT', abandon);

  const config = readBackendConfig(options.backendConfig);
  const repository = options.codeInImage ? undefined : (options.repository ?? config.repository);
  if (repository !== undefined) checkRepository(repository);
  else if (options.buildImage)
    throw new CliError('--build-image needs --repository, or repository-uri in the backend config');
  checkName(options.name);

  const location = parseLocation(uri);
  const spec = specFromFlags(options, config.jobTemplate);
  const { submission, build } =
    'url' in location && repository === undefined && !options.codeInImage
      ? fetchedByCluster(location, spec, options)
      : await sentFromHere(location, spec, options, { ...config, repository });
  Object.assign(submission, { name: options.name, labels: parsePairs(options.label, '--label') });

  const namespace = options.namespace ?? config.namespace;
  const context = options.context ?? config.context;
  const session = options.dryRun ? undefined : await connect({ ...options, namespace, context });
  if (build) {
    if (session) await rehearse(session, submission);
    submission.spec.image = await buildImage(build);
  }
  process.off('SIGINT', abandon);
  if (session) return launch(session, submission, options.detach);
  printManifests(submission, namespace);
  return EXIT.succeeded;
}

function specFromFlags(options: RunOptions, jobTemplate: RunSpec['jobTemplate']): RunSpec {
  const env = parsePairs(options.env, '--env');
  return {
    templateRef: options.template === undefined ? undefined : { name: options.template },
    image: options.image,
    project: { entryPoint: options.entryPoint, parameters: parsePairs(options.paramList, '-P') },
    env: env && Object.entries(env).map(([name, value]) => ({ name, value: literal(value) })),
    jobTemplate,
  };
}

function stemOf(location: Location): string {
  return basename('url' in location ? (location.subPath ?? location.url) : location.folder, '.git');
}

function fetchedByCluster(location: Extract<Location, { url: string }>, spec: RunSpec, options: RunOptions): Prepared {
  const { url, subPath } = location;
  if (url !== withoutCredentials(url)) {
    throw new CliError('anyone who reads the run would see the credentials in the URL: use a Secret and --git-secret');
  }
  const secretRef = options.gitSecret === undefined ? undefined : { name: options.gitSecret };
  const source = { git: { url, revision: options.version, subPath, secretRef } };
  return {
    submission: { stem: stemOf(location), spec: { ...spec, source, tracking: trackingFor(options, undefined) } },
  };
}

async function sentFromHere(
  location: Location,
  flagged: RunSpec,
  options: RunOptions,
  { repository, image }: BackendConfig,
): Promise<Prepared> {
  if (options.gitSecret) say('warning: --git-secret is ignored: the code is read on this machine');
  const { folder, origin } = await localCode(location, options.version);
  const text = readMlproject(folder);
  if (text === undefined && options.entryPoint === undefined && !options.template) {
    throw new CliError(`${origin.name} has no MLproject file: add one, or name a script with -e`);
  }
  const spec = { ...flagged, project: { ...flagged.project, mlproject: text }, tracking: trackingFor(options, origin) };
  const mlproject = parseOnce(text);
  // A ProjectRunTemplate may hold the entry point and parameters that are missing here.
  if (!options.template) projectOf({ spec, status: {} });
  const script =
    options.entryPoint !== undefined && !mlproject.entryPoints.has(options.entryPoint) && options.entryPoint;
  if (script && !options.codeInImage) checkScript(folder, script);

  const baseImage = options.image ?? mlproject.image ?? image;
  if (baseImage === undefined && (repository !== undefined || !options.template)) {
    throw new CliError('the project names no image: give --image, or set docker_env.image in the MLproject');
  }
  if (origin.dirty) say('The folder has uncommitted changes; the run records that');
  const submission = { stem: mlproject.name ?? stemOf(location), annotations: annotationsFor(origin), spec };
  if (options.codeInImage) return { submission };
  if (repository !== undefined && baseImage !== undefined) {
    return { submission, build: { folder, entries: filesToSend(folder, 'image'), baseImage, repository } };
  }
  return {
    submission: { ...submission, code: { binaryData: await packFolder(folder, filesToSend(folder, 'ConfigMap')) } },
  };
}
