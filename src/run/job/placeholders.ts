import { sameJson } from '../../kube/same.js';

const PLACEHOLDER = /^\{?(replaced|appended) with\b/i;
/** Where MLflow's Job template has placeholders. */
const FILLED_IN = new Set(['name', 'image', 'command', 'args', 'env']);

/**
 * A deep copy without nulls, which client-side apply drops and server-side apply keeps, and without MLflow's
 * placeholders, such as `"{replaced with …}"`.
 */
export function withoutPlaceholders(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutPlaceholders);
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).flatMap(([key, field]: [string, unknown]) => {
    const kept = FILLED_IN.has(key) ? unfilled(field) : field;
    return kept === null || kept === undefined ? [] : [[key, withoutPlaceholders(kept)]];
  });
  return Object.fromEntries(entries);
}

function unfilled(field: unknown): unknown {
  if (!Array.isArray(field)) return isPlaceholder(field) ? undefined : field;
  // Beside other items, `{}` is more likely xargs's, unquoted.
  const items = field.filter((item) => !isPlaceholder(item) || (field.length > 1 && sameJson(item, {})));
  return items.length === 0 ? undefined : items;
}

/** Unquoted, a placeholder is a mapping of one key to null, which client-side apply then empties. */
function isPlaceholder(value: unknown): boolean {
  if (typeof value === 'string') return value.startsWith('{') && value.endsWith('}') && PLACEHOLDER.test(value);
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return false;
  const [first] = Object.keys(value);
  return first === undefined || PLACEHOLDER.test(first);
}
