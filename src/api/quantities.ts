import { InvalidSpec } from './invalid-spec.js';

const QUANTITY = /^[-+]?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/;
const HOLDS_QUANTITY = /(\.resources\.(limits|requests)\..+|\.emptyDir\.sizeLimit)$/;

/** Finds a quantity such as `2GB` anywhere in a spec. The API server would refuse it without saying where it is. */
export function checkQuantities(value: unknown, path: string): void {
  if (Array.isArray(value)) value.forEach((item, index) => checkQuantities(item, `${path}[${index}]`));
  else if (typeof value === 'object' && value !== null) {
    for (const [key, field] of Object.entries(value)) checkQuantities(field, `${path}.${key}`);
  } else if (typeof value === 'string' && HOLDS_QUANTITY.test(path) && !QUANTITY.test(value.trim())) {
    throw new InvalidSpec(
      `${path}: ${JSON.stringify(value.slice(0, 100))} is not a quantity; write it like 2Gi, 500M, 250m or 0.5`,
    );
  }
}
