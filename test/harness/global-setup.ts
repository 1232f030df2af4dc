import { existsSync } from 'node:fs';
import { installApi, installOperator, operatorImage } from './install.js';
import { once } from './once.js';
import { buildOperatorImage } from './operator-image.js';
import { clusterPath } from './paths.js';
import { declarations } from './tools/declared.js';

export async function setup() {
  const { images, settings } = await declarations();
  const hasRegistry = existsSync(clusterPath('registry'));
  for (const image of hasRegistry ? images : []) await image.push();
  if (process.env.HARNESS_OPERATOR !== 'pod') return installApi();
  await once(clusterPath('installed', 'operator'), async () => {
    await buildOperatorImage(await operatorImage());
    await installOperator(settings);
  });
}
