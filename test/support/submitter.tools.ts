import { toolImage } from '../harness/images.js';
import { node } from '../harness/operator-image.js';

export { node };
export const nodeImage = toolImage('with-node', { tools: [node] });
