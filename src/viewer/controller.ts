import { runViewers } from '../api/kinds.js';
import type { Context, Controller } from '../run/context.js';

export const viewerController = (_context: Context): Controller => ({
  resource: runViewers,
  watches: [],
  reconcile: () => Promise.resolve({}),
});
