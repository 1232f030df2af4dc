import type { Rig } from './rig.js';

export const LEASE = 'projectrun-operator';

/** Two replicas with filled caches, of which the first leads. */
export async function leaderAndStandby(rig: Rig) {
  const leader = await (await rig.candidate()).start();
  await leader.untilItLeads();
  const standby = await (await rig.candidate()).start();
  await standby.process.until('to stand by', () => standby.log().includes('standing by'));
  return { leader, standby };
}
