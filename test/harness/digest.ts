import { createHash } from 'node:crypto';

export const sha256 = (data: string | Uint8Array) => createHash('sha256').update(data).digest('hex');
export const fingerprint = (value: unknown) => sha256(JSON.stringify(value)).slice(0, 10);
