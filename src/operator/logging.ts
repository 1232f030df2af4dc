import winston from 'winston';
import type { Log } from '../kube/reporting.js';
import { printable } from '../workload/diagnosis/messages.js';

export interface LogOptions {
  logLevel: string;
  /** Text on a terminal and JSON elsewhere, when absent. */
  logFormat?: 'json' | 'text';
}

const { combine, json, printf, timestamp } = winston.format;

const readable = printf(({ timestamp: time, level, message, namespace, name, ...fields }) => {
  const subject = typeof name === 'string' ? ` ${String(namespace)}/${name}` : '';
  const rest = Object.entries(fields).map(
    ([key, value]) => ` ${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  return printable(`${String(time).slice(11, 23)} ${level.padEnd(5)}${subject} ${String(message)}${rest.join('')}`);
});

export function createLog({ logLevel, logFormat }: LogOptions): Log {
  const isText = (logFormat ?? (process.stdout.isTTY ? 'text' : 'json')) === 'text';
  const logger = winston.createLogger({
    level: logLevel,
    format: combine(timestamp(), isText ? readable : json({ deterministic: false })),
    // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- winston types its classes as interfaces
    transports: [new winston.transports.Stream({ stream: process.stdout })],
  });
  // The one-object form, in which winston gives no meaning to a `%` in the message.
  const at =
    (level: string): Log['info'] =>
    (message, fields) => {
      if (logger.isLevelEnabled(level)) logger.log({ level, message, ...fields });
    };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
