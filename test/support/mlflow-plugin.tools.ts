import { operatorImageTools } from '../harness/operator-image.js';

/** For a pod that calls our command line. */
export const node = operatorImageTools.find(({ name }) => name === 'node')!;
