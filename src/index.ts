export type { ProjectRun, ProjectRunTemplate, RunViewer } from './api/kinds.js';
export type { RunSpec as ProjectRunSpec, TemplateSpec as ProjectRunTemplateSpec } from './api/run-spec.js';
export type { Phase as ProjectRunPhase, RunStatus as ProjectRunStatus } from './api/run-status.js';
export type { ViewerSpec as RunViewerSpec, ViewerStatus as RunViewerStatus } from './api/viewer.js';
