import { BUSYBOX, type Namespace, projectRun, runLabel, type standInKubelet } from '../harness/index.js';

export const rayRun = (name: string, ray: object, spec: object = {}, metadata: object = {}) =>
  projectRun(name, { image: BUSYBOX, command: ['python', 'main.py'], ray, ...spec }, metadata);

export const groupOf = (run: any, position = 0) => run.status?.ray?.workerGroups?.[position] ?? {};

export const numberOf = (pod: any) => Number(/\d+$/.exec(pod.metadata.name)![0]);

export const workerLabels = (run: string) => ({ ...runLabel(run), 'projectrun.dev/role': 'worker' });

const COMPANIONS = ['Service', 'NetworkPolicy', 'ConfigMap', 'ServiceAccount', 'Role', 'RoleBinding'];

/** What tests do with one Ray run. */
export function rayCluster(ns: Namespace, name: string) {
  const cluster = {
    /** Waits until the run's workers are exactly these, by the numbers that end their names. */
    async workers(...numbers: number[]) {
      const isSo = (pods: any[]) =>
        pods.length === numbers.length && pods.every((pod) => numbers.includes(numberOf(pod)));
      const pods: any[] = await ns.waitForList('Pod', workerLabels(name), isSo);
      return pods.sort((a, b) => numberOf(a) - numberOf(b));
    },

    /** Waits until the first group's status has these values, and returns it. */
    async group(wanted: Record<string, unknown>, position = 0) {
      const isSo = (run: any) => Object.entries(wanted).every(([key, value]) => groupOf(run, position)[key] === value);
      return groupOf(await ns.waitForRun(name, isSo), position);
    },

    edit(fields: object, position = 0) {
      const path = `/spec/ray/workerGroups/${position}`;
      const patch = Object.entries(fields).map(([key, value]) => ({ op: 'add', path: `${path}/${key}`, value }));
      return ns.patch('ProjectRun', name, patch);
    },

    /** Creates the run, and has the stand-in kubelet start its head. */
    async launch(kubelet: ReturnType<typeof standInKubelet>, ray: object, spec: object = {}) {
      await ns.create(rayRun(name, ray, spec));
      const head = await kubelet.start(name, 'main');
      await ns.waitForRun(name, 'Running');
      return head;
    },

    /** The kinds of the children that are neither Jobs nor pods, once for each. */
    async companions() {
      const lists = await Promise.all(COMPANIONS.map((kind) => ns.list(kind, runLabel(name))));
      return lists.flatMap((list, at) => list.map(() => COMPANIONS[at]));
    },
  };
  return cluster;
}
