/** Docker or the registry failed or refused. The message is one line and can be shown as it is. */
export class ImageError extends Error {}
