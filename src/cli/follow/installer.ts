import { createInterface } from 'node:readline';
import type { ProjectRun } from '../../api/kinds.js';
import { ROLE_LABEL, RUN_UID_LABEL } from '../../api/labels.js';
import { LOCK_LINE } from '../../features/environment/resolve.js';
import type { Pod } from '../../kube/objects.js';
import { pods } from '../../kube/resources.js';
import { containersOf } from '../../workload/diagnosis/containers.js';
import { NO_LOG } from '../../workload/diagnosis/log-tail.js';
import { printable } from '../../workload/diagnosis/messages.js';
import { rankOfPod } from '../../workload/logs/pods.js';
import { INSTALLER } from '../../workload/pod.js';
import type { Session } from '../session.js';
import type { Watcher } from './watcher.js';

/** Shows on standard error what a run's installers print, one pod after another. Ranks all print the same. */
export class InstallerOutput {
  hasPrinted = false;
  /** Resolves when all that have begun are shown. */
  shown: Promise<void> = Promise.resolve();
  private readonly begun = new Set<string>();
  private isWatching = false;

  constructor(
    private readonly session: Session,
    private readonly watcher: Watcher,
  ) {}

  /** Call it with each version of the run. */
  follow({ metadata, status }: ProjectRun): void {
    if (this.isWatching || !status?.environment) return;
    this.isWatching = true;
    const labelSelector = `${RUN_UID_LABEL}=${metadata.uid},${ROLE_LABEL} in (prepare,main)`;
    // Without the right to pods, the run is followed all the same.
    this.watcher.checkAccess(pods).then(
      () => this.watcher.watch(pods, { labelSelector }, (pod) => this.onPod(pod)),
      () => undefined,
    );
  }

  private onPod(pod: Pod): void {
    const state = containersOf(pod).find(({ spec }) => spec.name === INSTALLER)?.status.state;
    if (!(state?.running ?? state?.terminated) || rankOfPod(pod) > 0 || this.begun.has(pod.metadata.uid)) return;
    this.begun.add(pod.metadata.uid);
    // Status has the cause of a failure, whether or not this can be read.
    this.shown = this.shown.then(() => this.print(pod)).catch(() => undefined);
  }

  private async print({ metadata }: Pod): Promise<void> {
    const options = { query: { container: INSTALLER, follow: true }, timeoutMs: 0, signal: this.watcher.signal };
    for await (const line of createInterface(await this.session.client.logs(metadata, options))) {
      if (line.startsWith(LOCK_LINE) || NO_LOG.test(line)) continue;
      this.hasPrinted = true;
      console.error(printable(line));
    }
  }
}
