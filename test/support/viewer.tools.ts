import { toolImage } from '../harness/images.js';
import { python } from '../harness/tools/pinned.js';

/** A real TensorBoard, under the name of the operator's default image. */
export const tensorboardImage = toolImage('tensorboard', {
  tools: [python],
  standsInFor: ['tensorflow/tensorflow:2.20.0'],
});
