/** The turn that a reconcile runs in. */
export interface Turn {
  /** How often the key has been added since the turn began, as by the reconcile's own writes. */
  readonly wakes: number;
}

/** What a reconcile asks for next. Throwing asks for another try, with back-off. */
export interface Outcome {
  /** When to look again, in milliseconds since the epoch, though nothing changes. */
  againAt?: number;
  /** Look again with back-off: something failed, and has been reported. */
  retry?: boolean;
  /** Look again with back-off, though nothing failed: the cache is behind, or what is awaited is not watched. */
  recheck?: boolean;
  /** The least wait before that retry. */
  retryAfterMs?: number;
  /** The key's `wakes` when the work last looked and found nothing left to do. Those need no further turn. */
  answered?: number;
}
