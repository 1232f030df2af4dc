import { setTimeout as sleep } from 'node:timers/promises';
import { calls, isWrite } from '../../test/faults/call.js';
import { LEASE } from '../../test/faults/election.js';
import { after, expireWatch, loseReply, refuse, reset } from '../../test/faults/faults.js';
import type { Fault } from '../../test/faults/proxy.js';
import type { Replica } from '../../test/faults/replica.js';
import type { Rig } from '../../test/faults/rig.js';
import { until } from '../../test/harness/until.js';

/** What can happen to any one request. */
export const mishaps = {
  'answer 409': refuse(409),
  'answer 429': refuse(429),
  'answer 500': refuse(500),
  reset,
  'lost reply': loseReply(),
  'slow reply': after(() => sleep(1000)),
} satisfies Record<string, Fault>;
export type Mishap = keyof typeof mishaps;
export const mishapNames = Object.keys(mishaps) as Mishap[];

export interface Target {
  rig: Rig;
  leader: Replica;
  apiServer: { stop: () => Promise<unknown>; start: () => Promise<unknown> };
  token: { rotate: () => Promise<unknown> };
}

const WATCHED = ['projectruns', 'jobs', 'pods', 'runsweeps', 'runschedules'];
let turn = 0;
const nextResource = () => WATCHED[turn++ % WATCHED.length]!;

async function killAtWrite({ rig, leader }: Target, moment: (kill: Fault) => Fault) {
  const { process } = leader;
  const { holderIdentity } = (await rig.namespace.get('Lease', LEASE)).spec;
  const kill = () => process.stop('SIGKILL');
  const disarm = leader.proxy.always((call) => isWrite(call) && call.resource !== 'leases', moment(kill));
  // It may have nothing to write just now.
  await Promise.race([process.exited, sleep(3000)]);
  await kill();
  disarm();
  // The holder is dead, so this only spares the wait for its lease to run out.
  const path = '/spec/holderIdentity';
  const vacate = [
    { op: 'test', path, value: holderIdentity },
    { op: 'replace', path, value: '' },
  ];
  await Promise.allSettled([rig.namespace.patch('Lease', LEASE, vacate)]);
}

/** What can happen to the leader, one after another. */
export const blows = {
  'kill before a write': (target) => killAtWrite(target, (kill) => kill),
  'kill after a write': (target) => killAtWrite(target, loseReply),
  'stop cleanly': ({ leader }) => leader.process.stop('SIGTERM'),
  'cut watches': ({ leader }) => leader.proxy.cutWatches(),
  'rotate the token': ({ token }) => token.rotate(),

  async 'delay watches'({ leader }) {
    const deliver = leader.proxy.stallWatches(nextResource());
    await sleep(2000);
    deliver();
  },

  async 'expire watches'({ leader }) {
    const resource = nextResource();
    const expired = leader.proxy.inject(calls('watch', resource), expireWatch);
    leader.proxy.cutWatches(resource);
    await Promise.race([expired, leader.process.exited]);
  },

  async freeze({ rig, leader }) {
    const { process } = leader;
    leader.signal('SIGSTOP');
    await until('a takeover', () => rig.replicas.some((replica) => replica !== leader && replica.leads));
    await process.stop('SIGCONT');
  },

  async 'restart the API server'({ apiServer }) {
    await apiServer.stop();
    await apiServer.start();
  },
} satisfies Record<string, (target: Target) => unknown>;
export type Blow = keyof typeof blows;
