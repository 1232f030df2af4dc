export type { ProjectRun, ProjectRunTemplate, RunSchedule, RunSweep, RunViewer } from './api/kinds.js';
export type { RunSpec as ProjectRunSpec, TemplateSpec as ProjectRunTemplateSpec } from './api/run-spec.js';
export type { Phase as ProjectRunPhase, RunStatus as ProjectRunStatus } from './api/run-status.js';
export type { ScheduleSpec as RunScheduleSpec, ScheduleStatus as RunScheduleStatus } from './api/schedule.js';
export type { SweepSpec as RunSweepSpec, SweepStatus as RunSweepStatus } from './api/sweep.js';
export type { ViewerSpec as RunViewerSpec, ViewerStatus as RunViewerStatus } from './api/viewer.js';
