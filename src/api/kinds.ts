import { CANCEL_ANNOTATION } from './labels.js';
import type { RunSpec, TemplateSpec } from './run-spec.js';
import type { Phase, RunStatus } from './run-status.js';
import type { Stored } from './stored.js';
import type { RunViewer } from './viewer.js';

export interface ProjectRun extends Stored {
  spec: RunSpec;
  status?: RunStatus;
}

export interface ProjectRunTemplate extends Stored {
  spec: TemplateSpec;
}

export const GROUP = 'projectrun.dev';
export const VERSION = 'v1alpha1';
const apiVersion = `${GROUP}/${VERSION}`;

export interface Kind<T> {
  apiVersion: string;
  kind: string;
  plural: string;
  /** Never set: it only carries the objects' type. */
  type?: T;
}

export const projectRuns: Kind<ProjectRun> = { apiVersion, kind: 'ProjectRun', plural: 'projectruns' };
export const runViewers: Kind<RunViewer> = { apiVersion, kind: 'RunViewer', plural: 'runviewers' };
export const runTemplates: Kind<ProjectRunTemplate> = {
  apiVersion,
  kind: 'ProjectRunTemplate',
  plural: 'projectruntemplates',
};

export function asksToCancel({ spec, metadata }: ProjectRun): boolean {
  return spec.cancel === true || metadata.annotations?.[CANCEL_ANNOTATION] === metadata.uid;
}

export function hasEnded(phase: Phase | undefined): boolean {
  return phase === 'Succeeded' || phase === 'Failed' || phase === 'Cancelled';
}
