import { InvalidSpec } from '../../api/invalid-spec.js';
import type { Draft } from '../../run/draft.js';
import type { Blueprint } from '../../run/feature.js';
import { kueueQueue } from '../../run/job/kueue.js';
import { impose } from '../shaping.js';
import { mountAutoscaler, withAutoscaler } from './autoscaler.js';
import { GCS_PORT, offerOf, runRay, SCRATCH, startFlags } from './node.js';

/** The main container starts the head, and then becomes the driver: they share its resources, and end together. */
export function shapeHead(draft: Draft, { run, spec }: Blueprint): void {
  const { job, pod, main, warnings } = draft;
  const { head, autoscale, idleTimeout } = spec.ray ?? {};
  if (kueueQueue(job.metadata) !== undefined) {
    throw new InvalidSpec(
      'spec.ray excludes a Kueue queue: Kueue would not count the workers, so remove the queue label',
    );
  }
  if (!main.command?.length) {
    throw new InvalidSpec(
      "spec.ray needs command or project: the image's own entry point cannot be run after the head",
    );
  }
  const single = { parallelism: 1, completions: 1 };
  warnings.push(...impose(job.spec, single, 'spec.jobTemplate.spec', 'a Ray run has one head'));
  if (main.env?.some(({ name }) => name === 'RAY_ADDRESS')) {
    warnings.push('spec.env RAY_ADDRESS is not applied: the driver joins the cluster of this run');
  }
  if (idleTimeout && !autoscale) warnings.push('spec.ray.idleTimeout is not applied: it needs autoscale');

  // It returns once the head is healthy. Its banner is of use only when it fails.
  const start = `ray start --head --port=${GCS_PORT} ${startFlags(offerOf(main, head), head)}`;
  const script = `${autoscale ? withAutoscaler(start) : start} >${SCRATCH}/start.log 2>&1 ||
  { cat ${SCRATCH}/start.log; grep -hs 'Check failed' ${SCRATCH}/session_latest/logs/*.err
    echo "Ray's head did not start" >/dev/termination-log; exit 1; }
exec "$@"`;
  runRay(pod, main, `mkdir -p ${SCRATCH}\n${script}`, 'auto');
  if (autoscale) mountAutoscaler(draft, run);
}
