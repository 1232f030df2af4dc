import fc from 'fast-check';
import { expect, test } from 'vitest';
import { projectFeature } from '../../../src/features/project/feature.js';
import { workerPod } from '../../../src/features/ray/worker.js';
import { credentialsOf } from '../../../src/features/tensorboard/viewer-spec.js';
import { mutateTorchJob } from '../../../src/features/torch/feature.js';
import { setVariables } from '../../../src/features/tracking/feature.js';
import { draftJob } from '../../../src/kinds/run/job.js';
import { mergeTemplate } from '../../../src/kinds/run/spec.js';
import { viewerPod } from '../../../src/kinds/viewer/pod.js';
import { emptyCache } from '../../../src/kube/cache.js';
import type { EnvVar } from '../../../src/kube/objects.js';
import { mergeEnv } from '../../../src/workload/env.js';
import { aRun } from '../kinds/run/builders.js';

const env = (text: string) =>
  text.split(' ').map((pair) => ({ name: pair.split('=')[0]!, value: pair.slice(pair.indexOf('=') + 1) }));

/** One value, character by character, as the kubelet expands it. */
function expand(text: string, lookUp: (name: string) => string | undefined) {
  let result = '';
  for (let at = 0; at < text.length; at++) {
    const end = text.startsWith('$(', at) ? text.indexOf(')', at) : -1;
    if (end >= 0) {
      result += lookUp(text.slice(at + 2, end)) ?? text.slice(at, end + 1);
      at = end;
    } else {
      result += text[at]!;
      if (text.startsWith('$$', at)) at++;
    }
  }
  return result;
}

/** What the program sees. */
function seen(variables: EnvVar[] = []) {
  const values: Record<string, string> = {};
  for (const { name, value = '', valueFrom } of variables)
    values[name] = valueFrom ? `<${valueFrom.secretKeyRef?.key}>` : expand(value, (other) => values[other]);
  return values;
}

test.each([
  ['an override that needs a new variable', 'D=d O=$(D)/o', 'N=n D=$(N)', 'N=n D=n O=n/o'],
  ['an override that needs a later one', 'D=d O=$(D) R=r', 'D=$(R)', 'R=r D=r O=r'],
  ['a chain', 'A=a B=$(A) C=$(B)', 'N=n M=$(N) A=$(M)', 'N=n M=n A=n B=n C=n'],
  ['a variable that only the override has', 'O=/out/$(N)', 'N=n', 'N=n O=/out/n'],
  ['a value extended with a new variable', 'P=p O=$(P)', 'N=n P=$(P):$(N)', 'N=n P=p:n O=p:n'],
  ['a value extended twice', 'P=p', 'P=$(P):a P=$(P):b', 'P=p:a:b'],
  ['a value that the base repeats', 'P=p O=$(P) P=q', 'P=z', 'P=z O=z'],
  ['an override listed after its use', 'D=old', 'O=$(D) D=new', 'D=new O=new'],
  ['a cycle', 'Z=z A=$(Z) B=$(A)b', 'A=$(B)a C=$(B)', 'Z=z A=zba B=zb C=zb'],
  ['references that change direction', 'B=b A=$(B) C=$(A)', 'A=a B=$(C)', 'A=a B=a C=a'],
  ['an escape, which is no cycle', 'A=a B=$(A)', 'A=$$(B)', 'A=$(B) B=$(B)'],
  ['a reference after an escaped dollar sign', 'A=$$$(N)', 'N=n', 'A=$n N=n'],
  ['a later variable of the same list', 'A=$(B) B=b', 'C=c', 'A=$(B) B=b C=c'],
])('%s', (_what, base, overrides, values) => {
  const expected = Object.fromEntries(env(values).map(({ name, value }) => [name, value]));
  expect(seen(mergeEnv(env(base), env(overrides)))).toEqual(expected);
});

test('an overridden Secret is kept only if the override extends it', () => {
  const secret = { name: 'S', valueFrom: { secretKeyRef: { name: 'absent', key: 'k' } } };
  expect(mergeEnv<EnvVar>([secret], env('S=$$(S)'))).toEqual(env('S=$$(S)'));
  expect(mergeEnv<EnvVar>([secret], env('S=$(S)!'))).toEqual([secret, ...env('S=$(S)!')]);
});

test('references hold from the MLproject to a Ray worker', () => {
  const mlproject = 'docker_env: {image: x, environment: [[P, project]]}\nentry_points: {main: {command: go}}';
  const main = { name: 'main', env: env('D=d O=$(D)/$(MLFLOW_RUN_ID) P=$(P):job') };
  const spec = mergeTemplate(
    { env: env('P=$(P):template'), jobTemplate: { spec: { template: { spec: { containers: [main] } } } } },
    { env: env('P=$(P):run R=r D=$(R) A=$(RAY_ADDRESS) N=$(PET_NNODES)'), project: { mlproject } },
  );
  const input = { run: aRun(spec), spec, status: {}, cache: emptyCache };
  const draft = draftJob(input, [projectFeature]);
  setVariables(draft, { runId: 'id', experimentId: '1' }, 'http://mlflow');
  mutateTorchJob(draft, input);
  expect(seen(draft.main.env)).toMatchObject({ O: 'r/id', P: 'project:job:template:run', N: '1' });

  const podTemplate = { spec: { containers: [{ name: 'main', env: env('W=w R=$(W) P=$(P):worker') }] } };
  const worker: any = workerPod(input, draft, { name: 'cpu', podTemplate }, 'worker');
  const values = seen(worker.spec.containers[0].env);
  expect(values).toMatchObject({ O: 'w/id', P: 'project:job:template:run:worker', A: values.RAY_ADDRESS });
});

test("references hold between a viewer's podTemplate and its env", () => {
  const podTemplate = { spec: { containers: [{ name: 'tensorboard', env: env('H=h U=//$(H)') }] } };
  const viewer = aRun({ logdir: 'gs://b', podTemplate, env: env('N=n H=$(N)') });
  expect(seen(viewerPod(viewer, { metadata: {}, limits: { ranges: [], quotas: [] } }).spec.containers[0]?.env).U).toBe(
    '//n',
  );
});

test("a run's viewer gets the variables that its credentials expand, and no others", () => {
  const main = { name: 'main', env: env('LR=1 ZONE=z HOST=$(ZONE) AWS_URL=$(HOST)/$$(LR)') };
  expect(credentialsOf({ pod: { containers: [main] }, main }).env).toEqual(main.env.slice(1));
});

const NAMES = ['A', 'B', 'C', 'D', 'E'];
const RUNS = { seed: Number(process.env.SEED ?? 1), numRuns: 1000 };

const variableOf = (name: string, pieces: string[]): fc.Arbitrary<EnvVar> =>
  fc.oneof(
    fc.nat(99).map((key) => ({ name, valueFrom: { secretKeyRef: { name: 's', key: String(key) } } })),
    {
      weight: 6,
      arbitrary: fc
        .tuple(fc.nat(99), fc.array(fc.constantFrom(...pieces), { maxLength: 2 }))
        .map(([mark, chosen]) => ({ name, value: [mark, ...chosen].join('') })),
    },
  );
const references = (names: string[]) => names.map((name) => `$(${name})`);
const listOf = (pieces: string[]) =>
  fc.array(
    fc.constantFrom(...NAMES).chain((name) => variableOf(name, pieces)),
    { maxLength: 7 },
  );
/** The operator lays lists both over and under what it has merged so far. */
const bothWays = (layers: EnvVar[][]) => [
  layers.reduce((merged, layer) => mergeEnv(merged, layer)),
  layers.reduceRight((merged, layer) => mergeEnv(layer, merged)),
];

test('with no cycle, every reference gives the winning value, and one to its own name the value below', () => {
  // A name refers only to itself and to the names before it, and a layer lists its own in any order that works alone.
  const layer = (order: string[]) =>
    fc
      .subarray(order)
      .chain((names) =>
        fc.tuple(
          ...names.map((name) => variableOf(name, [...references(order.slice(0, order.indexOf(name) + 1)), '$$(A)'])),
        ),
      );
  const stacks = fc
    .shuffledSubarray(NAMES, { minLength: NAMES.length })
    .chain((order) => fc.array(layer(order), { minLength: 2, maxLength: 4 }));
  const property = fc.property(stacks, (layers) => {
    const valueOf = (name: string, among = layers.flat()): string | undefined => {
      const index = among.findLastIndex((each) => each.name === name);
      const { value, valueFrom } = among[index] ?? {};
      if (value === undefined) return valueFrom && `<${valueFrom.secretKeyRef?.key}>`;
      return expand(value, (other) => (other === name ? valueOf(name, among.slice(0, index)) : valueOf(other)));
    };
    const expected = Object.fromEntries(NAMES.map((name) => [name, valueOf(name)]));
    for (const merged of bothWays(layers)) expect(seen(merged)).toEqual(expected);
  });
  fc.assert(property, RUNS);
});

test('with cycles and repeats too, merging loses no reference that works in the lists end to end', () => {
  const start = NAMES.map((name) => ({ name, value: name }));
  const property = fc.property(fc.array(listOf(references(NAMES)), { minLength: 1, maxLength: 3 }), (layers) => {
    for (const merged of bothWays([start, ...layers])) {
      expect(Object.keys(seen(merged)).sort()).toEqual(NAMES);
      expect(Object.values(seen(merged)).join()).not.toContain('$(');
    }
  });
  fc.assert(property, RUNS);
});

test('a list merged with nothing means what it means to Kubernetes', () => {
  const property = fc.property(listOf([...references(NAMES), '$', '$$', '$(', ')', '(A)']), (list) => {
    expect([seen(mergeEnv(list, [])), seen(mergeEnv([], list))]).toEqual([seen(list), seen(list)]);
  });
  fc.assert(property, RUNS);
});

test('a chain of 20,000 variables is merged with a few reads of each', () => {
  const count = 20_000;
  let reads = 0;
  const counted = (index: number) => ({
    name: `V${index}`,
    get value() {
      if (++reads > 4 * count) throw new Error('each value is read too often');
      return index === count - 1 ? 'end' : `$(V${index + 1})`;
    },
  });
  const base = Array.from({ length: count }, (_, index) => ({ name: `V${index}`, value: '' }));
  const overrides = base.map((_, index) => counted(index));
  expect(seen(mergeEnv(base, overrides)).V0).toBe('end');
});
