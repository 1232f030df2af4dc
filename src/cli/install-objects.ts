import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, parseAllDocuments } from 'yaml';
import { yamlText } from './yaml.js';

interface InstallObject {
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string> };
  spec?: { template?: { spec: { containers: { image: string }[] } } };
}

interface Kustomization {
  resources: string[];
  namespace?: string;
  labels?: { pairs: Record<string, string> }[];
}

const clusterScoped = ['CustomResourceDefinition', 'Namespace', 'ClusterRole', 'ClusterRoleBinding'];

export function installText(folder: string, image: string | undefined): string {
  const objects = installObjects(folder);
  for (const container of objects.flatMap(({ spec }) => spec?.template?.spec.containers ?? [])) {
    container.image = image ?? container.image;
  }
  return yamlText(objects);
}

/** What `kubectl kustomize` makes of one of our own folders, which use only `resources`, `namespace` and `labels`. */
function installObjects(folder: string): InstallObject[] {
  const { resources, namespace, labels = [] } = parse(read(folder, 'kustomization.yaml')) as Kustomization;
  const objects = resources.flatMap((resource) =>
    resource.endsWith('.yaml')
      ? parseAllDocuments(read(folder, resource), { version: '1.1' }).map((doc) => doc.toJS() as InstallObject)
      : installObjects(join(folder, resource)),
  );
  for (const { kind, metadata } of objects) {
    if (namespace && !clusterScoped.includes(kind)) metadata.namespace = namespace;
    for (const { pairs } of labels) metadata.labels = { ...metadata.labels, ...pairs };
  }
  return objects;
}

function read(folder: string, file: string): string {
  return readFileSync(join(folder, file), 'utf8');
}
