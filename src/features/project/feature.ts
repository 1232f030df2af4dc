import { InvalidSpec } from '../../api/values.js';
import type { Feature } from '../../kinds/run/feature.js';
import type { Container, EnvVar } from '../../kube/objects.js';
import { listNames } from '../../workload/diagnosis/messages.js';
import { mergeEnv } from '../../workload/env.js';
import { literal } from '../../workload/pod.js';
import { mayNeedEnvironment } from '../environment/recipe.js';
import { launcherFor } from './invocation.js';
import type { Mlproject } from './mlproject.js';
import { keep, mlprojectOf, projectOf, readAhead, release } from './project.js';

/** `project`: an entry point of an MLproject becomes the main container's command. */
export const projectFeature: Feature = {
  name: 'Project',
  appliesTo: ({ spec }) => spec.project !== undefined,

  async observe({ run, spec, status, stage }) {
    if (stage === 'ended' || stage === 'expired') {
      release(run.metadata.uid);
      return;
    }
    const text = mlprojectOf({ spec, status });
    keep(run.metadata.uid, text, spec.project?.entryPoint);
    const needsJob = status.jobUid === undefined || status.recovery?.restartTime !== undefined;
    if (needsJob && stage !== 'stopping') await readAhead(text, spec.project?.entryPoint);
  },

  forget: (run) => release(run.metadata.uid),

  check(input) {
    projectOf(input);
  },

  mutateJob({ main, warnings }, input) {
    const { spec } = input;
    const project = projectOf(input);
    main.command = launcherFor(spec.project?.entryPoint ?? 'main').map(literal);
    if (!project) {
      // Only a preview gets this far: the source holds the Job back until it has been read.
      main.args = ['{the command of the entry point}'];
      if (!main.image) main.image = '{docker_env.image}';
      warnings.push('spec.project: the MLproject is read from the source, so its command and image are not known yet');
      return;
    }
    const { mlproject, invocation } = project;
    main.args = [literal(invocation.line)];
    if (!spec.build) main.image = spec.image ?? mlproject.image ?? main.image;
    if (!main.image && !spec.source) {
      throw new InvalidSpec(
        'the project names no image: set spec.image or docker_env.image, or a source to install from',
      );
    }
    const pairs = mlproject.environment.flatMap(({ name, value }) =>
      value === undefined ? [] : { name, value: literal(value) },
    );
    if (pairs.length > 0) main.env = mergeEnv<EnvVar>(mergeEnv([], pairs), main.env);
    warnings.push(
      ...[...invocation.warnings, ...unhonoured(mlproject, main, mayNeedEnvironment(spec, mlproject))].map(
        (text) => `spec.project: ${text}`,
      ),
    );
  },
};

/** What MLflow would do on the submitter's machine, and a cluster cannot. */
function unhonoured(
  { volumes, environment, environmentField }: Mlproject,
  main: Container,
  isInstalled: boolean,
): string[] {
  const warnings: string[] = [];
  if (volumes.length > 0) {
    warnings.push(`docker_env.volumes (${listNames(volumes)}) are not mounted: add volumes to the Job template`);
  }
  const set = new Set(main.env?.map(({ name }) => name));
  const unset = environment.map(({ name }) => name).filter((name) => !set.has(name));
  if (unset.length > 0 && !main.envFrom?.length) {
    warnings.push(`docker_env.environment does not copy ${listNames(unset)} from your machine: set them in env`);
  }
  if (environmentField && environmentField !== 'docker_env' && !isInstalled) {
    warnings.push(
      `${environmentField} is not installed: the image must hold the project's dependencies, or set spec.environment`,
    );
  }
  return warnings;
}
