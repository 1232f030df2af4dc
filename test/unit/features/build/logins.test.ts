import { expect, test } from 'vitest';
import { emptyCache } from '../../../../src/kube/cache.js';
import { draftJob } from '../../../../src/kinds/run/job.js';
import { buildFeature } from '../../../../src/features/build/feature.js';
import { aRun, ms, timeline } from '../../kinds/run/builders.js';

const feature = buildFeature({ gitImage: 'git', builderImage: 'buildah', metadata: {} });

function planFor(secrets: string[]): any {
  const build = { repository: 'registry.example/train', secretRef: { name: 'push' } };
  const run = aRun({ image: 'base', source: { git: { url: 'https://git.example/train' } }, build });
  const status = { source: { commit: 'c'.repeat(40) } };
  const view: any = { run, spec: run.spec, status, stage: 'preparing', cache: emptyCache, now: ms(0) };
  const account: any = { imagePullSecrets: secrets.map((name) => ({ name })) };
  return feature.plan!({ ...view, draft: () => draftJob(view, []) }, { account });
}

test('a build warns of the logins that it does not mount', () => {
  expect(planFor(['a', 'push', 'b']).warnings).toEqual([]);
  const { warnings, actions } = planFor(['a', 'b', 'c', 'd']);
  const { volumes } = actions[0].manifest.spec.template.spec;
  expect(volumes.flatMap(({ secret }) => secret?.secretName ?? [])).toEqual(['push', 'a', 'b']);
  expect(warnings).toEqual([expect.stringContaining('3 Secrets at most, so not with "c", "d"')]);
});

test('that warning outlasts the build, and no other does', () => {
  const { warnings } = planFor(['a', 'b', 'c']);
  const step = timeline();
  const told = (plan: object) => step(0, { featureNames: ['Build'], features: [{ feature, plan }] }).warnings;
  told({ warnings: ['a passing problem', ...warnings] });
  expect(told({})).toEqual([`Build: ${warnings[0]}`]);
});
