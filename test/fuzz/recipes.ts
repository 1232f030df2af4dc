// Makes texts of up to 255 KiB from a few pieces, in a form that shrinks well.
import fc from 'fast-check';
import { times } from '../support/mlprojects.js';

/** Pieces, each with how often it is repeated. A few are repeated very often, which is what shows up quadratic time. */
type Recipe = [piece: string, count: number][];

const MAX_LENGTH = 255 * 1024;

export function recipes(pieces: string[], maxLength = 8): fc.Arbitrary<Recipe> {
  const piece = fc.oneof(
    { weight: 12, arbitrary: fc.constantFrom(...pieces) },
    { weight: 1, arbitrary: fc.string({ unit: 'binary', maxLength: 3 }) },
  );
  const phrase = fc.array(piece, { minLength: 1, maxLength: 3 }).map((parts) => parts.join(''));
  const count = fc.oneof(
    { weight: 16, arbitrary: fc.constant(1) },
    { weight: 2, arbitrary: fc.integer({ min: 2, max: 120 }) },
    { weight: 1, arbitrary: fc.constantFrom(2000, 30_000, 90_000, 250_000) },
  );
  return fc.array(fc.tuple(phrase, count), { maxLength });
}

/** `§` stands for the number of the repeat, and `¶` for the number before. */
export function textOf(recipe: Recipe) {
  let text = '';
  for (const [piece, wanted] of recipe) {
    const count = Math.min(wanted, Math.floor(Math.max(0, MAX_LENGTH - text.length) / (piece.length || 1)));
    text += /[§¶]/.test(piece)
      ? times(count, (index) => piece.replaceAll('§', String(index + 1)).replaceAll('¶', String(index)))
      : piece.repeat(count);
  }
  return text;
}
