import { describe, expect, test } from 'vitest';
import { viewerName } from '../../../../src/kinds/viewer/spec.js';
import { wantedViewer } from '../../../../src/features/tensorboard/viewer-spec.js';

const wanted = (logdir, main = {}, pod = {}) =>
  JSON.parse(
    JSON.stringify(wantedViewer({ logdir }, { main: { name: 'main', ...main }, pod: { containers: [], ...pod } })),
  );

describe('a logdir', () => {
  const main = {
    workingDir: '/out/work',
    volumeMounts: [
      { name: 'out', mountPath: '/out/' },
      { name: 'scratch', mountPath: '/out/tmp' },
      { name: 'out', mountPath: '/team', subPath: 'teams/a' },
      { name: 'out', mountPath: '/own', subPathExpr: '$(POD)' },
    ],
  };
  const pod = {
    volumes: [
      { name: 'out', persistentVolumeClaim: { claimName: 'c' } },
      { name: 'scratch', emptyDir: {} },
    ],
  };

  test.each([
    ['/out', 'pvc://c'],
    ['/out/logs/', 'pvc://c/logs'],
    ['file:///out/logs', 'pvc://c/logs'],
    ['runs', 'pvc://c/work/runs'],
    ['/out/tmp/../..logs', 'pvc://c/..logs'],
    ['/team/tb', 'pvc://c/teams/a/tb'],
    [' PVC://other//a/./b c/\n', 'pvc://other/a/b c'],
    ['S3://Bucket/a/', 's3://Bucket/a'],
  ])('%j is %s', (given, logdir) => {
    expect(wanted(given, main, pod)).toEqual({ logdir, expiresAfter: '24h' });
  });

  test.each([
    ['/output', 'lies on no claim'],
    ['/out/tmp/logs', 'lies on no claim'],
    ['/own/logs', 'depends on variables'],
    ['/out/$(NAME)', 'depends on variables'],
    ['pvc://c/../../etc', 'must stay within its claim'],
    ['pvc://My_Claim/a', 'does not name a claim'],
  ])('%j %s', (given, words) => {
    expect(() => wanted(given, main, pod)).toThrow(words);
  });
});

describe('credentials', () => {
  const token = { name: 'TOKEN', valueFrom: { secretKeyRef: { name: 's', key: 'k' } } };
  const store = [
    { name: 'HOST', value: 'minio' },
    { name: 'AWS_ENDPOINT_URL', value: 'http://$(HOST)' },
    { name: 'AWS_CA_BUNDLE', value: '/ca/pem' },
    token,
  ];
  const mount = (name) => ({ name, mountPath: `/${name}` });
  const main = {
    env: [{ name: 'LR', value: '0.1' }, ...store],
    volumeMounts: ['key', 'ca', 'code', 'data'].map(mount),
  };
  const kept = [
    { name: 'key', secret: { secretName: 'key' } },
    { name: 'ca', configMap: { name: 'ca' } },
  ];
  const others = [
    { name: 'code', configMap: { name: 'code' } },
    { name: 'data', persistentVolumeClaim: { claimName: 'd' } },
    { name: 'git', secret: { secretName: 'git' } },
  ];
  const pod = { serviceAccountName: 'trainer', volumes: [...kept, ...others] };

  test('a viewer for an object store gets them, and nothing else of the run', () => {
    expect(wanted('s3://b', main, pod)).toEqual({
      logdir: 's3://b',
      expiresAfter: '24h',
      env: store,
      podTemplate: {
        spec: {
          serviceAccountName: 'trainer',
          volumes: kept,
          containers: [{ name: 'tensorboard', volumeMounts: ['key', 'ca'].map(mount) }],
        },
      },
    });
  });

  test("a viewer for a claim gets only the run's user and groups", () => {
    const viewer = wanted(
      '/data',
      { ...main, securityContext: { runAsUser: 7 } },
      { ...pod, securityContext: { runAsUser: 1, fsGroup: 2 } },
    );
    expect(viewer).toEqual({
      logdir: 'pvc://d',
      expiresAfter: '24h',
      podTemplate: { spec: { securityContext: { runAsUser: 7, supplementalGroups: [2] } } },
    });
  });
});

test("a viewer's name lasts, since another would replace every viewer at an upgrade", () => {
  expect(viewerName({ logdir: 'pvc://c', expiresAfter: '24h' }, 'runs')).toBe('tensorboard-26848ead5d54');
  expect(viewerName({ expiresAfter: '24h', env: undefined, logdir: 'pvc://c' }, 'runs')).toBe(
    'tensorboard-26848ead5d54',
  );
});
