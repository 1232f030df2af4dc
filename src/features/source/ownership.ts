import { posix } from 'node:path';
import type { Feature } from '../../kinds/run/feature.js';
import type { Container, PodSpec } from '../../kube/objects.js';
import { FETCHER, INSTALLER, literal } from '../../workload/pod.js';
import { CODE_DIR, codeMount } from './fetcher.js';

// Only a file's owner may chmod it. Where the image alone names the program's user, the fetcher cannot know whom to
// fetch for, so the main container first replaces the checkout with a copy of its own. Root needs none.

const IN_SHELL = `if [ ! -O ${CODE_DIR} ] && [ "$(id -u 2>/dev/null)" != 0 ]; then
  (cd ${codeMount.mountPath} && umask 0 && rm -rf own fetched && cp -RP code own && mv code fetched && mv own code; rm -rf own fetched) 2>/dev/null
  cd "$PWD"
fi
exec "$@"`;

// The working directory is taken off the path, so that a file of the project named like a module is not imported.
const IN_PYTHON = `import sys
sys.path[:] = [folder for folder in sys.path if folder]
import os, shutil
code, own, fetched = ("${codeMount.mountPath}/" + name for name in ("code", "own", "fetched"))
if os.getuid() not in (0, os.stat(code).st_uid):
    here = os.getcwd()
    shutil.rmtree(own, ignore_errors=True)
    try:
        shutil.copytree(code, own, symlinks=True)
        os.rename(code, fetched)
        os.rename(own, code)
    except EnvironmentError:
        pass
    for left in (own, fetched):
        shutil.rmtree(left, ignore_errors=True)
    os.chdir(here)
os.execvp(sys.argv[1], sys.argv[1:])`;

/** It comes last, when the command is known: the image is sure to have only the interpreter that this names. */
export const ownershipFeature: Feature = {
  name: 'Source',
  appliesTo: ({ spec }) => spec.source !== undefined && !spec.build,
  mutateJob: ({ pod, main }, { status }) => takeOverCheckout(pod, main, status.source?.runAsUser),
};

export function takeOverCheckout(pod: PodSpec, main: Container, assignedUser: number | undefined): void {
  const [program = ''] = main.command ?? [];
  const isFetched = pod.initContainers?.some(({ name }) => name === FETCHER);
  const user = main.securityContext?.runAsUser ?? pod.securityContext?.runAsUser ?? assignedUser;
  if (!isFetched || user !== undefined || isShared(pod, main)) return;
  if (/^(\/(usr\/)?bin\/)?(ba|da|a)?sh$/.test(program)) {
    main.command = [program, '-c', literal(IN_SHELL), 'projectrun', ...(main.command ?? [])];
  } else if (/^(\/\S*\/)?python3?(\.\d+)?$/.test(program)) {
    main.command = [program, '-c', IN_PYTHON, ...(main.command ?? [])];
  }
}

/** A volume within the checkout must not be copied or emptied, nor may the folder be replaced under another container. */
function isShared(pod: PodSpec, main: Container): boolean {
  const others = [...pod.containers, ...(pod.initContainers ?? [])].filter(
    (each) => each !== main && each.name !== FETCHER && each.name !== INSTALLER,
  );
  return (
    (main.volumeMounts ?? []).some(({ mountPath }) =>
      posix.resolve('/', mountPath).startsWith(`${codeMount.mountPath}/`),
    ) || others.some(({ volumeMounts }) => volumeMounts?.some(({ name }) => name === codeMount.name))
  );
}
