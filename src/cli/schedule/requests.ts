import type { RunSchedule } from '../../api/kinds.js';
import { hasSeen, type Request } from '../follow/requests.js';
import { counted } from '../show/format.js';

// Suspending a schedule lets its times pass. The runs that have begun go on.

export const suspension: Request<RunSchedule> = {
  noun: 'suspension',
  patch: () => ({ spec: { suspend: true } }),
  outcome(watched, asked) {
    if (watched.deleted) return 'already deleted';
    const active = watched.run.status?.active?.length ?? 0;
    const more = active > 0 ? `, with ${counted(active, 'run')} going on` : '';
    return hasSeen(watched, asked) ? `Suspended${more}` : undefined;
  },
};

export const resumption: Request<RunSchedule> = {
  noun: 'resumption',
  patch: () => ({ spec: { suspend: false } }),
  whyNot: ({ spec }) => (spec.suspend ? undefined : 'not suspended'),
  outcome(watched, asked) {
    if (watched.deleted) return 'already deleted';
    const next = watched.run.status?.nextScheduleTime;
    return hasSeen(watched, asked) ? `resumed${next ? `; the next time is ${next}` : ''}` : undefined;
  },
};
