import { beforeAll, describe, expect, test } from 'vitest';
import {
  admin,
  bashImage,
  type Namespace,
  projectRun,
  REGISTRY,
  shellRun,
  until,
  useNamespace,
} from '../harness/index.js';
import { claim, provideVolume, withVolume } from '../support/claims.js';
import { useGitServer } from '../support/git-server.js';
import { mutate, validate } from '../support/policies.js';
import { mlproject } from '../support/projects.js';
import { configMap, secret } from '../support/source-objects.js';
import { forward } from '../support/viewers.js';

const ns = useNamespace({ others: 1 });
const git = useGitServer();
const slow = { timeout: 400_000 };
const project = {
  MLproject: mlproject('chmod +x train.sh && ./train.sh'),
  'train.sh': '#!/bin/sh\ntouch out && id -u',
};

async function opensViewer(where: Namespace, run: string) {
  const { command, url } = await forward(where, [run, '--port', '0']);
  expect(await (await fetch(`${url}data/environment`)).json()).toMatchObject({ data_location: '/tensorboard-logs' });
  command.kill('SIGINT');
}

async function withLogs(where: Namespace) {
  await where.create(claim('logs'));
  await provideVolume(where, 'logs');
  return { ...withVolume({ persistentVolumeClaim: { claimName: 'logs' } }), tensorboard: { logdir: '/data' } };
}

describe.concurrent('under a LimitRange and a quota', () => {
  const resources = { requests: { cpu: '100m', memory: '128Mi' }, limits: { cpu: '400m', memory: '128Mi' } };
  beforeAll(async () => {
    const [apiVersion, metadata] = ['v1', { name: 'team' }];
    const limits = [
      {
        type: 'Container',
        min: { cpu: '50m', memory: '128Mi' },
        max: { cpu: '800m', memory: '768Mi' },
        maxLimitRequestRatio: { cpu: 8, memory: 2 },
      },
    ];
    const hard = { 'requests.cpu': '1', 'limits.cpu': '4', 'requests.memory': '2Gi', 'limits.memory': '3Gi' };
    await ns.create({ apiVersion, kind: 'LimitRange', metadata, spec: { limits } });
    await ns.create({ apiVersion, kind: 'ResourceQuota', metadata, spec: { hard } });
    await ns.waitFor('ResourceQuota', 'team', (quota) => quota.status?.used);
  });

  test('a project is fetched, built and run, and gets its viewer', slow, async () => {
    const source = { git: { url: (await git.repository(project)).url } };
    const build = { repository: `${REGISTRY}/limited` };
    await ns.create(
      projectRun('limited', { image: bashImage.ref, project: {}, source, build, resources, ...(await withLogs(ns)) }),
    );
    await ns.waitForRun('limited', 'Succeeded', slow);
    await opensViewer(ns, 'limited');
  });
});

describe.concurrent('where the cluster assigns the user, at the restricted level', () => {
  const USER = 1000680000;
  const team = ns.others[0]!;

  // As OpenShift's restricted-v2 does: it fills in what a pod leaves out, and refuses any other user.
  beforeAll(async () => {
    const metadata = {
      labels: { 'pod-security.kubernetes.io/enforce': 'restricted' },
      annotations: { 'openshift.io/sa.scc.uid-range': `${USER}/10000` },
    };
    await admin().patch('Namespace', team.name, { metadata });
    const pods = { apiGroups: [''], resources: ['pods'] };
    const set = (path: string, value: string) => `JSONPatch{op: "add", path: "/spec/${path}", value: ${value}}`;
    const ofPod = [
      set('securityContext/runAsNonRoot', 'true'),
      set('securityContext/seccompProfile', '{"type": "RuntimeDefault"}'),
      set('securityContext/runAsUser', `object.spec.securityContext.?runAsUser.orValue(${USER})`),
    ];
    const ofMain = set(
      'containers/0/securityContext',
      '{"allowPrivilegeEscalation": dyn(false), "capabilities": dyn({"drop": ["ALL"]})}',
    );
    await mutate(
      team,
      'assign',
      pods,
      `[${ofPod.join()}] + (has(object.spec.containers[0].securityContext) ? [] : [${ofMain}])`,
    );
    const isAssigned = (of: string) => `${of}.?securityContext.?runAsUser.orValue(${USER}) == ${USER}`;
    const containers = '(object.spec.containers + object.spec.?initContainers.orValue([]))';
    await validate(
      team,
      'range',
      pods,
      `${isAssigned('object.spec')} && ${containers}.all(c, ${isAssigned('c')})`,
      'runAsUser must be in the range',
    );

    const tryUser = (runAsUser?: number) => {
      const spec = { securityContext: { runAsUser }, containers: [{ name: 'main', image: 'any' }] };
      return team
        .request('POST', `${team.path('Pod')}?dryRun=All`, {
          apiVersion: 'v1',
          kind: 'Pod',
          metadata: { name: 'probe' },
          spec,
        })
        .then(() => 'admitted', String);
    };
    await until(
      'the policies',
      async () => (await tryUser()) === 'admitted' && (await tryUser(65534)).includes('must be in the range'),
    );
  });

  test('a project from a private repository runs, owns its checkout, and gets its viewer', slow, async () => {
    await team.create(secret('git', git.ssh.secret));
    const source = { git: { url: (await git.repository(project)).ssh, secretRef: { name: 'git' } } };
    await team.create(projectRun('assigned', { image: bashImage.ref, project: {}, source, ...(await withLogs(team)) }));
    await team.waitForRun('assigned', 'Succeeded', slow);
    expect(await team.logs('assigned')).toBe(`${USER}\n`);
    await opensViewer(team, 'assigned');
  });

  test('so does one from a ConfigMap', async () => {
    await team.create(configMap('code', project));
    await team.create(
      shellRun('uploaded', 'chmod 700 train.sh . && ./train.sh', { source: { configMap: { name: 'code' } } }),
    );
    await team.waitForRun('uploaded', 'Succeeded');
  });
});
