import { STATUS_CODES } from 'node:http';
import { text } from 'node:stream/consumers';
import { type Fault, pass } from './proxy.js';

const reasons: Record<number, string> = { 409: 'Conflict', 410: 'Expired', 429: 'TooManyRequests' };

function status(code: number) {
  const message = `injected: ${STATUS_CODES[code]}`;
  return {
    kind: 'Status',
    apiVersion: 'v1',
    status: 'Failure',
    code,
    reason: reasons[code] ?? 'InternalError',
    message,
  };
}

/** Answers with an error; the server never sees the request. */
export const refuse =
  (code: number): Fault =>
  ({ response }) =>
    response
      .writeHead(code, { 'content-type': 'application/json', ...(code === 429 && { 'retry-after': '1' }) })
      .end(JSON.stringify(status(code)));

/** Resets the connection; the server never sees the request. */
export const reset: Fault = ({ response }) => response.destroy();

/** Neither forwards nor answers. */
export const swallow: Fault = () => undefined;

/** Lets the server carry the request out, then gives the client `instead` of the reply. */
export const loseReply =
  (instead: Fault = reset): Fault =>
  async (exchange) => {
    await text(await exchange.forward());
    await instead(exchange);
  };

/** Does something before the server sees the request. */
export const before =
  (action: () => unknown): Fault =>
  async (exchange) => {
    await action();
    await pass(exchange);
  };

/** Does something after the server has carried the request out, and before the client hears of it. */
export const after =
  (action: () => unknown): Fault =>
  async ({ forward, relay }) => {
    const reply = await forward();
    await action();
    relay(reply);
  };

/** Answers a watch as the server does once its history has been compacted: 200, then an error event. */
export const expireWatch: Fault = ({ response }) =>
  response
    .writeHead(200, { 'content-type': 'application/json' })
    .end(`${JSON.stringify({ type: 'ERROR', object: status(410) })}\n`);
