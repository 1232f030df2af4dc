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
}
