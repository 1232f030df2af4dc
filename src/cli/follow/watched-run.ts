import { hasEnded, type ProjectRun, projectRuns } from '../../api/kinds.js';
import type { Observer } from './observer.js';

/** The latest that is known of one run. A later run of the same name is another run. */
export interface WatchedRun {
  run: ProjectRun;
  deleted: boolean;
}

export function isOver({ run, deleted }: WatchedRun): boolean {
  return deleted || hasEnded(run.status?.phase);
}

/** Keeps the returned records up to date, and calls `onChange` with each that changes. */
export function watchRuns(
  observer: Observer,
  runs: ProjectRun[],
  onChange?: (watched: WatchedRun) => void,
): WatchedRun[] {
  const byUid = new Map(runs.map((run) => [run.metadata.uid, { run, deleted: false }]));
  const update = (run: ProjectRun, deleted: boolean): void => {
    const watched = byUid.get(run.metadata.uid);
    if (!watched) return;
    Object.assign(watched, { run, deleted });
    onChange?.(watched);
  };
  const [only] = runs.length === 1 ? runs : [];
  const store = observer.watch(projectRuns, { fieldSelector: only && `metadata.name=${only.metadata.name}` }, update);
  void store.synced.then(() => {
    for (const { run } of byUid.values()) {
      if (store.get(run.metadata)?.metadata.uid !== run.metadata.uid) update(run, true);
    }
    observer.wake();
  });
  return [...byUid.values()];
}
