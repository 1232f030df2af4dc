import { EventEmitter, once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { NODE_IP } from '../harness/addresses.js';
import { admin, type Api } from '../harness/api.js';
import { STAND_IN_LABEL } from '../harness/cluster/stand-in-node.js';
import { credentials, type Credentials } from '../harness/credentials.js';

interface Line {
  time: string;
  text: string;
}

/** The newest file of one container's log. */
export class StandInLog extends EventEmitter {
  lines: Line[] = [];
  hasEnded = false;
  /** Answers every request in place of the log. */
  fault?: (response: ServerResponse) => void;
  private count = 0;

  print(...texts: string[]) {
    for (const text of texts) {
      const nanoseconds = String(this.count++ % 1e6).padStart(6, '0');
      const line = { time: new Date().toISOString().replace('Z', `${nanoseconds}Z`), text: `${text}\n` };
      this.lines.push(line);
      this.emit('line', line);
    }
  }

  rotate() {
    this.lines = [];
  }

  /** Ends the streams that are open, as an exit of the container does. */
  end() {
    this.hasEnded = true;
    this.emit('cut');
  }
}

/** A node whose kubelet only serves logs, which the real API server passes on. It follows the kubelet's rules for a query. */
export async function startLogNode(api: Api = admin(), { certFile, keyFile }: Credentials = credentials()) {
  const name = `logs-${crypto.randomUUID().slice(0, 8)}`;
  const logs = new Map<string, StandInLog>();
  const logOf = (pod: string) => logs.get(pod) ?? logs.set(pod, new StandInLog()).get(pod)!;
  const requests: string[] = [];

  const server = createServer({ cert: readFileSync(certFile), key: readFileSync(keyFile) }, (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url!, 'https://kubelet');
    const pod = pathname.split('/')[3]!;
    const log = logOf(pod);
    requests.push(pod);
    if (log.fault) {
      log.fault(response);
      return;
    }
    const format = ({ time, text }: Line) => (query.has('timestamps') ? `${time} ${text}` : text);
    const since = query.get('sinceTime')?.slice(0, 19) ?? '';
    const lines = log.lines.slice(-Number(query.get('tailLines') ?? 0)).filter(({ time }) => time >= since);
    response.flushHeaders();
    response.write(lines.map(format).join(''));
    if (!query.has('follow') || log.hasEnded) return void response.end();
    const onLine = (line: Line) => response.write(format(line));
    const onCut = () => (log.off('line', onLine), response.end());
    log.on('line', onLine).once('cut', onCut);
    response.on('close', () => log.off('line', onLine).off('cut', onCut));
  });
  await once(server.listen(0, NODE_IP), 'listening');

  const daemonEndpoints = { kubeletEndpoint: { Port: (server.address() as AddressInfo).port } };
  await api.create({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name },
    spec: { taints: [{ key: STAND_IN_LABEL, effect: 'NoSchedule' }] },
    status: { addresses: [{ type: 'InternalIP', address: NODE_IP }], daemonEndpoints },
  });
  const stop = () => server.close().closeAllConnections();
  return { name, logOf, requests, stop };
}
