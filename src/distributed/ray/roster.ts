/**
 * Which workers a group should have, by number. It is stored in status before any pod is made or deleted for it,
 * and a number is never given twice. So neither a stale cache nor a crash makes a pod too many, or picks a second
 * victim, and an old name in `workersToDelete` matches nothing.
 */
export interface Roster {
  /** Ascending. */
  members: number[];
  next: number;
  /** Workers that died young, in a row. */
  failures: number;
  /** No pod is made before this time. */
  holdUntil: number;
}

export const emptyRoster: Roster = { members: [], next: 1, failures: 0, holdUntil: 0 };

/** What is known of a member's pod. */
export interface Sighting {
  state: 'Pending' | 'Starting' | 'Running' | 'Failed' | 'Terminating';
  createdAt: number;
}

interface Wish {
  size: number;
  /** Members above `size` are kept up to this many: with Ray in charge, only Ray knows which ones are idle. */
  tolerated: number;
  isNamed: (index: number) => boolean;
}

const firstDelay = 2_000;
const longestDelay = 300_000;
const healthyAge = 600_000;

export function nextRoster(
  stored: Roster,
  wish: Wish,
  sightingOf: (index: number) => Sighting | undefined,
  now: number,
): Roster {
  const unnamed = stored.members.filter((index) => !wish.isNamed(index));
  const dead = unnamed.flatMap((index) => sightingOf(index) ?? []).filter(({ state }) => state === 'Failed');
  const members = unnamed
    .filter((index) => worth(sightingOf(index)) >= 0)
    .sort((a, b) => worth(sightingOf(b)) - worth(sightingOf(a)) || a - b)
    .slice(0, Math.max(wish.size, wish.tolerated))
    .sort((a, b) => a - b);

  let { next } = stored;
  for (; members.length < wish.size; next++) if (!wish.isNamed(next)) members.push(next);
  return { members, next, ...backOff(stored, dead, now) };
}

/** How much would be lost with a worker. Below zero it is lost already. */
function worth(sighting: Sighting | undefined): number {
  return sighting ? { Failed: -1, Terminating: -1, Pending: 1, Starting: 2, Running: 3 }[sighting.state] : 0;
}

function backOff(stored: Roster, dead: Sighting[], now: number): Pick<Roster, 'failures' | 'holdUntil'> {
  // Workers that die together, as with their node, count as one failure.
  if (dead.length === 0 || now < stored.holdUntil) return { failures: stored.failures, holdUntil: stored.holdUntil };
  const failures = dead.some(({ createdAt }) => now - createdAt < healthyAge) ? stored.failures + 1 : 1;
  const delay = Math.min(firstDelay * 2 ** (failures - 1), longestDelay);
  // Status keeps whole seconds.
  return { failures, holdUntil: Math.ceil((now + delay) / 1000) * 1000 };
}
