import { InvalidSpec } from '../api/invalid-spec.js';
import type { Container } from '../kube/objects.js';
import type { Failure } from '../run/diagnosis/finding.js';
import type { Draft } from '../run/draft.js';
import type { RunView } from '../run/feature.js';
import { cpuAndMemory, FETCHER } from '../run/resources.js';
import { codeMount, install, NOBODY, type Fetcher } from './fetcher.js';
import { withLastWords } from './helper-outcome.js';

/** The user to fetch as: the main container's where that is known, so that the files are its own. */
export function fetchingUser({ pod, main }: Draft): number {
  return main.securityContext?.runAsUser ?? pod.securityContext?.runAsUser ?? NOBODY;
}

/** A template adjusts the fetcher through an init container of the same name. */
export function fetcherSettings({ pod }: Draft): Container | undefined {
  return pod.initContainers?.find(({ name }) => name === FETCHER);
}

/** Makes the fetched code the main container's working directory. */
export function addWorkspace(draft: Draft, fetcher: Fetcher, workingDir: string): void {
  const { pod, main } = draft;
  if (main.volumeMounts?.some(({ mountPath }) => mountPath.replace(/\/$/, '') === codeMount.mountPath)) {
    throw new InvalidSpec(`jobTemplate mounts a volume at ${codeMount.mountPath}, where source goes: move that mount`);
  }
  if (main.workingDir && main.workingDir !== workingDir) {
    draft.warnings.push(`jobTemplate: the main container's workingDir is replaced by the source's, ${workingDir}`);
  }
  main.workingDir = workingDir;
  main.volumeMounts = [codeMount, ...(main.volumeMounts ?? [])];

  fetcher.container.resources = cpuAndMemory(main.resources);
  // First, so that it has ended before any container of the user's starts.
  const others = pod.initContainers?.filter(({ name }) => name !== FETCHER) ?? [];
  pod.initContainers = [install(draft.job.spec.template, fetcher, fetcherSettings(draft)), ...others];
}

/** The main Job's pods fetch for themselves, and can fail at it though preparing went well. */
export function explainFetchFailure(failure: Failure, { pods }: RunView): Failure {
  if (failure.culprit?.container !== FETCHER || failure.reason !== 'NonZeroExit') return failure;
  return { ...withLastWords(failure, pods), reason: 'SourceFailed' };
}
