/** A spec that can never run. The message is one line: the field, what is wrong, and what to do. */
export class InvalidSpec extends Error {}
