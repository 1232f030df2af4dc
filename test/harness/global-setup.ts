import { installApi } from './install.js';
import { clusterPath } from './paths.js';
import { declarations } from './tools/declared.js';
import { existsSync } from 'node:fs';

export async function setup() {
  await installApi();
  if (!existsSync(clusterPath('registry'))) return;
  for (const image of (await declarations()).images) await image.push();
}
