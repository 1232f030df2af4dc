import { expect, test } from 'vitest';
import { takeOverCheckout } from '../../../../src/features/source/ownership.js';

const code = { name: 'projectrun-source', mountPath: '/mlflow/projects' };

function isWrapped({ mounts = [], others = [], command = ['sh', '-c', 'train'], pod = {}, assigned }: any) {
  const main = { name: 'main', command, volumeMounts: [code, ...mounts] };
  takeOverCheckout(
    { containers: [main, ...others], initContainers: [{ name: code.name, volumeMounts: [code] }], ...pod },
    main,
    assigned,
  );
  expect(main.command.slice(-command.length)).toEqual(command);
  return main.command.length > command.length;
}

test.each([
  ['a shell', {}, true],
  ['Python', { command: ['/opt/conda/bin/python3', 'train.py'] }, true],
  ['a program whose image may have no interpreter', { command: ['/train'] }, false],
  ['a user that the pod names', { pod: { securityContext: { runAsUser: 1000 } } }, false],
  ['a user that the cluster assigns', { assigned: 1000680000 }, false],
  [
    "a volume of the user's within the checkout",
    { mounts: [{ name: 'data', mountPath: '/mlflow/projects/code/data' }] },
    false,
  ],
  ['a sidecar that shares it', { others: [{ name: 'sync', volumeMounts: [code] }] }, false],
])('whether the checkout is copied, for %s', (_, given, expected) => {
  expect(isWrapped(given)).toBe(expected);
});
