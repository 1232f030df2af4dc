/** The source cannot be used as it is. The message is one line, and ends the run as `SourceFailed`. */
export class SourceError extends Error {}
