import http from 'node:http';
import https from 'node:https';
import { AnswerTooLarge, ConnectionError, messageOf } from './errors.js';

export interface Request {
  method: string;
  path: string;
  body?: string;
  contentType?: string;
  /** Longest silence, before the answer and during it. 0 is no limit. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** For an answer that is read whole. Past it the request fails with `AnswerTooLarge`. */
  maxBytes?: number;
  /** Called at the last moment before sending; it may throw to withhold the request. */
  guard?: () => void;
}

/** A response, read whole. */
export interface Answer extends Pick<http.IncomingMessage, 'statusCode' | 'statusMessage'> {
  /** One that is repeated may be a list. */
  headers: Partial<Record<string, string | string[]>>;
  text: string;
}

/** Where requests go, and with which credentials. */
export interface Target {
  server: string;
  options: Omit<https.RequestOptions, 'headers'> & { path: string; headers: Record<string, string> };
}

export function silent({ timeoutMs }: Request): ConnectionError {
  return new ConnectionError(`no answer within ${timeoutMs / 1000} s`);
}

export function unreachable({ server }: Target, error: NodeJS.ErrnoException): ConnectionError {
  return new ConnectionError(`cannot reach ${server}: ${error.message || error.code}`, { cause: error });
}

export function cutShort(error: unknown): ConnectionError {
  return new ConnectionError(`the API server's answer was cut short: ${messageOf(error)}`, { cause: error });
}

/** Sends a request with Node's own client, and leaves the response unread. */
export function open(target: Target, request: Request): Promise<http.IncomingMessage> {
  const { options: base } = target;
  const { method, path, body, contentType, timeoutMs, signal, guard } = request;
  // Node gives the body of a DELETE no length by itself, and the server would delete without reading the options.
  const content = body && { 'content-type': contentType, 'content-length': Buffer.byteLength(body) };
  const headers = { ...base.headers, ...content };
  const options = { ...base, method, path: base.path + path, headers, signal, timeout: timeoutMs };
  guard?.();
  return new Promise((resolve, reject) => {
    let response: http.IncomingMessage | undefined;
    const sent = (base.protocol === 'http:' ? http : https).request(options, (answer) => resolve((response = answer)));
    sent.on('timeout', () => (response ?? sent).destroy(silent(request)));
    sent.on('error', (error) => reject(unreachable(target, error)));
    sent.end(body);
  });
}

export async function readWhole(response: http.IncomingMessage, maxBytes = Infinity): Promise<Answer> {
  const { statusCode, statusMessage, headers } = response;
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of response as AsyncIterable<Buffer>) {
      if ((bytes += chunk.length) > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw cutShort(error);
  }
  if (bytes > maxBytes) throw new AnswerTooLarge();
  return { statusCode, statusMessage, headers, text: Buffer.concat(chunks).toString() };
}
