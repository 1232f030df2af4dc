import { InvalidSpec } from '../../api/invalid-spec.js';
import { shortHash } from '../../api/labels.js';
import type { BuildSpec } from '../../api/source.js';
import type { Container } from '../../kube/objects.js';
import { projectOf } from '../../project/of-run.js';
import type { Draft, JobManifest, PodTemplate } from '../../run/draft.js';
import type { RunView } from '../../run/feature.js';
import { overlay } from '../../run/overlay.js';
import { configMapFetcher } from '../config-map/fetcher.js';
import { codeMount, envOf, install, NOBODY, projectDir, scriptContainer } from '../fetcher.js';
import { gitFetcher } from '../git/fetcher.js';
import { helperJob, helperPod, volumesFor } from '../helper-job.js';
import { fetcherSettings } from '../workspace.js';
import script from './build.sh?raw';
import { buildLabels, sharedMetadata } from './sharing.js';

export const BUILDER = 'build';
const HOME = '/var/lib/containers';
const LOGINS = '/projectrun/logins';

export interface Images {
  gitImage: string;
  builderImage: string;
}

/** The builds of a ConfigMap's files read a copy that they share, since any one run may be deleted. */
export function sharedCopyName(digest: string): string {
  return `projectrun-build-${shortHash(digest, 20)}`;
}

/** The builder's pod before its logins. Nothing in it tells one run from another. */
export function builderPod(images: Images, build: BuildSpec, view: RunView): PodTemplate {
  const { git } = view.spec.source ?? {};
  const { commit = '', digest = '' } = view.status.source ?? {};
  const draft = view.draft();
  const fetcher = git
    ? gitFetcher(images.gitImage, git, commit, NOBODY)
    : configMapFetcher(images.gitImage, sharedCopyName(digest), NOBODY);
  const settings = fetcherSettings(draft);
  const architecture = draft.pod.nodeSelector?.['kubernetes.io/arch'];

  const template = helperPod(draft, buildLabels);
  const { spec } = template;
  if (architecture) spec.nodeSelector = { 'kubernetes.io/arch': architecture };
  spec.volumes = [...(volumesFor(settings?.volumeMounts, draft) ?? []), { name: 'projectrun-storage', emptyDir: {} }];
  spec.initContainers = [install(template, fetcher, settings)];
  spec.containers = [builder(images.builderImage, build, baseImage(draft, view), projectDir(git?.subPath))];
  const laid = overlay(template, build.podTemplate, 'build.podTemplate');
  laid.metadata.labels = { ...laid.metadata.labels, ...buildLabels };
  laid.spec.restartPolicy = 'Never';
  const stray = laid.spec.containers.find(({ image }) => !image);
  if (stray)
    throw new InvalidSpec(`build.podTemplate has a container with no image: the builder's is named "${BUILDER}"`);
  return laid;
}

/** The Job's name is a hash of its pod: runs with the same source, settings and credentials arrive at the same Job. */
export function buildJob(pod: PodTemplate, logins: string[], build: BuildSpec, view: RunView): JobManifest {
  const template = structuredClone(pod);
  const container = template.spec.containers.find(({ name }) => name === BUILDER);
  logins.forEach((secretName, index) => {
    const name = `projectrun-login-${index}`;
    template.spec.volumes?.push({ name, secret: { secretName, optional: secretName !== build.secretRef?.name } });
    container?.volumeMounts?.push({ name, mountPath: `${LOGINS}/${index}` });
  });
  const key = shortHash(JSON.stringify(template), 20);
  container?.env?.push(...envOf({ BUILD_TAG: key }));
  return helperJob(sharedMetadata(view.run, `projectrun-build-${key}`), template);
}

function builder(image: string, build: BuildSpec, base: string, workingDir: string): Container {
  const variables = {
    HOME,
    BUILD_CREDENTIALS: LOGINS,
    BUILD_REPOSITORY: build.repository,
    BUILD_DOCKERFILE: build.dockerfile ?? '',
    BUILD_BASE_IMAGE: base,
  };
  return {
    ...scriptContainer(BUILDER, image, script, variables),
    workingDir,
    volumeMounts: [codeMount, { name: 'projectrun-storage', mountPath: HOME }],
    resources: { requests: { cpu: '100m', memory: '256Mi' } },
    // Enough to set the code's modes, and to map users into a user namespace, inside which Buildah does all else.
    securityContext: {
      runAsUser: 0,
      allowPrivilegeEscalation: false,
      capabilities: { drop: ['ALL'], add: ['SETUID', 'SETGID', 'SETFCAP', 'FOWNER'] },
    },
  };
}

/** The image that the run would have had with no build. Reading the project also refuses bad parameters in time. */
function baseImage({ main }: Draft, view: RunView): string {
  const project = view.spec.project && projectOf(view);
  // An MLproject that is yet to be read may replace the template's.
  const ofTemplate = view.spec.project && !project ? undefined : main.image;
  const image = view.spec.image ?? project?.mlproject.image ?? ofTemplate ?? '';
  // It goes into a Dockerfile, where a space, a line break or a dollar sign would act.
  if (/^(\w[\w./:@-]*)?$/.test(image)) return image;
  throw new InvalidSpec(`the base image ${JSON.stringify(image.slice(0, 200))} is not the name of an image`);
}
