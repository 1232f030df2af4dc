import * as z from 'zod';
import { duration, localRef, passthrough, rules, text } from './fields.js';

export const sourceSpec = z
  .strictObject({
    git: z
      .strictObject({
        url: z.string().min(1).max(2048).describe('The repository, over HTTPS or SSH.'),
        revision: text('A branch, a tag or a commit. Default: the default branch.'),
        subPath: text('The folder of the repository that holds the code.'),
        secretRef: localRef('A Secret with the credentials.').optional(),
        timeout: duration('Longest time for fetching. Default: 10m.').optional(),
      })
      .optional()
      .describe('A Git repository.'),
    configMap: localRef('A ConfigMap whose keys are the files.').optional(),
  })
  .meta({
    description: 'The code. It becomes the working directory.',
    ...rules({ rule: 'has(self.git) != has(self.configMap)', message: 'set either git or configMap' }),
  });

export const buildSpec = z
  .strictObject({
    repository: z.string().min(1).describe('Where to push the image.'),
    dockerfile: text('The Dockerfile, within the source.'),
    secretRef: localRef('A Secret with the credentials for the registry.').optional(),
    podTemplate: passthrough('Settings of the builder pod.').optional(),
    timeout: duration('Longest time for building. Default: 10m.').optional(),
  })
  .describe('Bakes the source into an image, in the cluster.');

export const sourceStatus = z
  .object({ commit: text('The commit that every pod gets.') })
  .describe('The code that runs.');

export const buildStatus = z.object({ image: text('The image that was built, by digest.') }).describe('The build.');

export type SourceSpec = z.infer<typeof sourceSpec>;
export type BuildSpec = z.infer<typeof buildSpec>;
