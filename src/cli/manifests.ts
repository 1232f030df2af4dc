import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';

interface Options {
  crds?: boolean;
  image?: string;
}

export const manifestsCommand = (): Command =>
  new Command('manifests')
    .description('Print the manifests that install the operator, for `kubectl apply -f -`.')
    .option('--image <image>', "the operator's image, with its tag or digest", imageName)
    .option('--crds', 'print only the CRDs')
    .option('--no-crds', 'leave the CRDs out, as when uninstalling: deleting them deletes every run')
    .action(printManifests);

function imageName(value: string): string {
  if (!/^\S+$/.test(value)) throw new InvalidArgumentError('Give a name such as registry.example/operator:1.0.');
  return value;
}

async function printManifests({ crds, image }: Options): Promise<void> {
  const [{ installObjects }, { stringify }] = await Promise.all([import('./install-objects.js'), import('yaml')]);
  const folder = crds === undefined ? 'manifests' : crds ? 'crds' : 'manifests/operator';
  // The built program is in dist/, beside both folders.
  const objects = installObjects(join(import.meta.dirname, '..', folder));
  for (const container of objects.flatMap(({ spec }) => spec?.template?.spec.containers ?? [])) {
    container.image = image ?? container.image;
  }
  const options = { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 } as const;
  process.stdout.write(objects.map((object) => stringify(object, options)).join('---\n'));
}
