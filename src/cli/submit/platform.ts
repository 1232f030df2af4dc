import type { RunSpec } from '../../api/run-spec.js';
import { templateJobSpec } from '../../kinds/run/spec.js';
import { messageOf } from '../../kube/errors.js';
import type { ClusterNode, PodSpec } from '../../kube/objects.js';
import { nodes } from '../../kube/resources.js';
import { ARCH_LABEL } from '../../workload/pod.js';
import { say } from '../output.js';
import type { Session } from '../session.js';

const USUAL = 'amd64';

/** The platform to build an image for: that of the nodes which the run can land on, whatever this machine is. */
export async function platformFor(spec: RunSpec, connected: () => Promise<Session>): Promise<string> {
  const { spec: pod = {} } = (templateJobSpec(spec).template ?? {}) as { spec?: Partial<PodSpec> };
  const chosen = pod.nodeSelector?.[ARCH_LABEL] ?? architectureByAffinity(pod);
  if (chosen) return `linux/${chosen}`;
  const all = await listNodes(connected).catch((error: unknown) => {
    say(
      `Building for linux/${USUAL}, since the cluster's nodes cannot be listed; --platform chooses another (${messageOf(error)})`,
    );
    return [];
  });
  const found = architecturesFor(pod, all);
  const architecture = found.includes(USUAL) ? USUAL : (found[0] ?? USUAL);
  if (found.length > 1) {
    say(
      `warning: the run can land on nodes of ${found.join(' and ')}, and is built for ${architecture}: give its Job template the nodeSelector ${ARCH_LABEL}`,
    );
  }
  return `linux/${architecture}`;
}

/** The one architecture that every term of a required node affinity names. */
function architectureByAffinity({ affinity }: Partial<PodSpec>): string | undefined {
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const named = terms.flatMap(
    ({ matchExpressions }) =>
      matchExpressions?.find(({ key, operator }) => key === ARCH_LABEL && operator === 'In')?.values ?? [undefined],
  );
  return new Set(named).size === 1 ? named[0] : undefined;
}

async function listNodes(connected: () => Promise<Session>): Promise<ClusterNode[]> {
  return (await connected()).client.list(nodes, '', { timeoutMs: 5000 });
}

/** A pool that has scaled to zero shows no node, so each rule narrows the choice only if some node is left. */
export function architecturesFor(
  { nodeSelector = {}, tolerations = [] }: Partial<PodSpec>,
  all: ClusterNode[],
): string[] {
  const isSelected = ({ metadata }: ClusterNode): boolean =>
    Object.entries(nodeSelector).every(([key, value]) => metadata.labels?.[key] === value);
  const isTolerated = ({ spec }: ClusterNode): boolean =>
    (spec?.taints ?? []).every(
      ({ key, effect }) => effect === 'PreferNoSchedule' || tolerations.some((each) => (each.key ?? key) === key),
    );
  const left = [isSelected, isTolerated].reduce((some, rule) => (some.some(rule) ? some.filter(rule) : some), all);
  return [...new Set(left.flatMap(({ metadata }) => metadata.labels?.[ARCH_LABEL] ?? []))].sort();
}
