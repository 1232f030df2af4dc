import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  Api,
  type ControlPlane,
  kubectl,
  ROOT,
  startControlPlane,
  SYSTEM_NAMESPACE,
  until,
  useNamespace,
} from '../harness/index.js';
import { useFolders } from '../support/folders.js';
import { flux, parseObjects } from '../support/manifests.js';
import { isKustomization, manualBlocks } from '../support/manual.js';

const ns = useNamespace();
const folder = useFolders();
const blocks = manualBlocks().filter(({ block }) => isKustomization(block));
const overlays = blocks.filter(({ block }) => !block.kind);
const syncs = blocks.filter(({ block }) => block.kind);

let empty: ControlPlane;
const onEmpty = (args: string[], input?: object) =>
  kubectl(['--kubeconfig', empty.kubeconfig, ...args], { input: JSON.stringify(input ?? {}) });

beforeAll(async () => {
  empty = await startControlPlane({ controllers: false, audit: false });
  const objects = parseObjects((await flux(['install', '--export'])).stdout);
  const wanted = ['Namespace flux-system', 'CustomResourceDefinition kustomizations.kustomize.toolkit.fluxcd.io'];
  for (const object of objects.filter(({ kind, metadata }) => wanted.includes(`${kind} ${metadata.name}`)))
    await empty.api.create(object);
  await until("Flux's kind to be served", () => onEmpty(['get', 'kustomizations']));
});
afterAll(() => empty.stop());

test("the manual's Kustomizations are found", () => {
  expect(overlays).not.toEqual([]);
  expect(syncs).not.toEqual([]);
});

test.for(overlays)('the overlay at $name installs the operator with its image', async ({ block }) => {
  const root = folder({ 'overlay/kustomization.yaml': JSON.stringify(block) });
  for (const part of ['crds', 'manifests'])
    cpSync(join(ROOT, part), join(root, 'projectrun-operator', part), { recursive: true });
  await onEmpty(['apply', '-k', join(root, 'overlay')]);

  const [deployment] = await new Api(SYSTEM_NAMESPACE, empty.credentials).list('Deployment');
  expect(deployment.spec.template.spec.containers[0].image.split(':')[0]).toBe(block.images[0].newName);
  expect(await empty.api.get('CustomResourceDefinition', 'projectruns.projectrun.dev')).toBeDefined();
});

test.for(syncs)("Flux's schema takes the Kustomization at $name, and no misspelling of it", async ({ block }) => {
  const apply = (spec: object) => onEmpty(['apply', '--validate=strict', '-f', '-'], { ...block, spec });
  await expect(apply({ ...block.spec, targetNamspace: 'a' })).rejects.toThrow(/unknown field "spec.targetNamspace"/);
  expect((await apply(block.spec)).stdout).toMatch(/created$/);
});

test.for(syncs)('what Flux builds by $name runs, and a second sync changes nothing', async ({ block }) => {
  const root = folder({ 'sync.yaml': JSON.stringify({ ...block, spec: { ...block.spec, targetNamespace: ns.name } }) });
  const path = join(root, block.spec.path);
  cpSync(join(ROOT, 'examples/gitops'), path, { recursive: true });
  const from = ['--path', path, '--kustomization-file', join(root, 'sync.yaml'), '--dry-run'];
  const { stdout: input } = await flux(['build', 'kustomization', block.metadata.name, ...from]);
  const sync = () =>
    ns.kubectl(['apply', '--server-side', '--field-manager=kustomize-controller', '-f', '-'], { input });

  await sync();
  const { status } = await ns.waitForRun('baseline-1', (run) => run.status.jobUid);
  await ns.waitForRun('higher-rate-1', 'Suspended');
  await sync();
  const run = await ns.get('ProjectRun', 'baseline-1');
  expect(run.metadata).toMatchObject({
    generation: 1,
    labels: { 'kustomize.toolkit.fluxcd.io/name': block.metadata.name },
  });
  expect(run.status.warnings).toBeUndefined();
  expect((await ns.jobs('baseline-1')).map(({ metadata }) => metadata.uid)).toEqual([status.jobUid]);
});
