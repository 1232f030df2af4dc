import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { actionsFor } from '../../../../src/kinds/schedule/actions.js';
import { decide } from '../../../../src/kinds/schedule/decide.js';
import { timetableOf } from '../../../../src/kinds/schedule/timetable.js';
import { emptyCache } from '../../../../src/kube/cache.js';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const stepsOf = (image: string) => ['a', 'b'].map((name) => ({ name, spec: { image } }));

/** A schedule, its runs and a clock. The reconciler can be cut off after any write. */
class World {
  now: number;
  againAt = 0;
  schedule: any;
  readonly runs = new Map<string, any>();
  readonly created: any[] = [];
  /** The phases that each time has been stored with. */
  readonly told = new Map<string, Set<string>>();
  pods: any[] = [];

  constructor(spec: object = {}, start = '2027-01-01T00:00:30Z') {
    this.now = Date.parse(start);
    const metadata = { name: 's', namespace: 'ml', uid: 'uid', generation: 1, creationTimestamp: start };
    this.schedule = {
      metadata,
      spec: { schedule: '0 * * * *', runs: stepsOf('v1'), ...spec },
      status: { observedGeneration: -1 },
    };
  }

  get phases() {
    return this.schedule.status.times?.map(({ id, phase, reason }: any) =>
      [id.slice(9), phase, reason].join(' ').trim(),
    );
  }

  get going() {
    return [...this.runs.values()].filter(({ status }) => !status.phase);
  }

  edit(spec: object) {
    Object.assign(this.schedule.spec, spec);
    this.schedule.metadata.generation++;
    return this;
  }

  trigger(value: string) {
    this.schedule.metadata.annotations = { 'projectrun.dev/trigger': value };
    return this.reconcile();
  }

  after(ms: number) {
    this.now += ms;
    return this.reconcile();
  }

  finish(phase = 'Succeeded') {
    for (const run of this.going)
      run.status = run.spec.cancel
        ? { phase: 'Cancelled', reason: 'Cancelled' }
        : { phase, reason: 'Why', message: 'oops' };
    return this;
  }

  reconcile(writes = Infinity) {
    while (writes-- > 0) {
      const state = this.state();
      const [action] = actionsFor(state).flat();
      if (action) {
        this.perform(action);
        continue;
      }
      const { status, againAt } = decide(state);
      this.againAt = againAt;
      if (JSON.stringify(status) === JSON.stringify(this.schedule.status)) break;
      this.schedule.status = JSON.parse(JSON.stringify(status));
      for (const { id, phase } of status.times ?? [])
        this.told.set(id, (this.told.get(id) ?? new Set<string>()).add(phase));
    }
    return this;
  }

  private state(): any {
    const { schedule, now } = this;
    const ownedBy = ({ kind }: any, key: string) => {
      if (kind === 'Pod') return this.pods.filter(({ runUid }) => runUid === key);
      return [...this.runs.values()].filter(
        ({ metadata }) => key === 'uid' || (key === 'held:uid' && metadata.finalizers.length),
      );
    };
    const cache = { ...emptyCache, ownedBy, get: (_: unknown, { name }: any) => this.runs.get(name) };
    const timetable = timetableOf(schedule.spec, Date.parse(schedule.metadata.creationTimestamp));
    return { schedule, status: schedule.status, cache, now, timetable };
  }

  private perform({ verb, manifest, object, patch }: any) {
    if (verb === 'create') {
      const run = structuredClone({
        ...manifest,
        metadata: { ...manifest.metadata, uid: `r${this.created.length}` },
        status: {},
      });
      this.created.push({ ...run, at: this.now, beside: this.going.map(timeOf) });
      this.runs.set(run.metadata.name, run);
    } else if (verb === 'delete') this.runs.delete(object.metadata.name);
    else if (patch.spec) object.spec.cancel = true;
    else object.metadata.finalizers = [];
  }
}

const timeOf = (run: any) => run.metadata.labels['projectrun.dev/time'] as string;
const conditionOf = ({ schedule }: World, type: string) =>
  schedule.status.conditions.find((each: any) => each.type === type);

describe('a schedule', () => {
  test('starts its runs at its time, and tells how they ended', () => {
    const world = new World().reconcile();
    expect(world.schedule.status).toMatchObject({ nextScheduleTime: '2027-01-01T01:00:00Z' });
    expect(world.after(HOUR - 31 * SECOND).againAt).toBe(Date.parse('2027-01-01T01:00:00Z'));
    expect(world.after(SECOND).schedule.status.active).toEqual(['s-20270101-0100-a', 's-20270101-0100-b']);
    expect(world.created[0].spec.env).toEqual([{ name: 'PROJECTRUN_SCHEDULED_TIME', value: '2027-01-01T01:00:00Z' }]);
    world.finish().after(MINUTE).after(HOUR).finish('Failed').after(0);
    expect(world.phases).toEqual(['0100 Succeeded Completed', '0200 Failed Why']);
    expect(world.schedule.status).toMatchObject({
      lastScheduleTime: '2027-01-01T02:00:00Z',
      lastSuccessfulTime: '2027-01-01T01:01:00Z',
    });
    expect(conditionOf(world, 'LastSucceeded')).toMatchObject({
      status: 'False',
      message: 'the runs of 2027-01-01T02:00:00Z did not succeed: s-20270101-0200-a: oops',
    });
  });

  test('runs only the latest time of an outage, even one since its creation', () => {
    expect(new World().after(5.5 * HOUR).phases).toEqual(['0100 Skipped Missed', '0500 Running']);
  });

  test('skips a time that is past its deadline', () => {
    expect(new World({ startingDeadline: '10m' }).after(1.2 * HOUR).phases).toEqual(['0100 Skipped TooLate']);
  });

  test('does not reach into the past after an edit or a resume', () => {
    const world = new World({ schedule: '0 23 * * *' })
      .after(5.5 * HOUR)
      .edit({ schedule: '0 2 * * *' })
      .after(0);
    expect([world.phases, world.schedule.status.nextScheduleTime]).toEqual([undefined, '2027-01-02T02:00:00Z']);
    expect(world.edit({ suspend: true }).after(0).againAt).toBe(Infinity);
    expect(
      world
        .after(48 * HOUR)
        .edit({ suspend: false })
        .after(0).phases,
    ).toBeUndefined();
  });

  test('under Forbid gives the last runs a moment, and then skips the time for good', () => {
    const world = new World().after(HOUR).after(HOUR);
    expect(world.phases).toEqual(['0100 Running', '0200 Pending StillRunning']);
    world
      .after(10 * SECOND)
      .finish()
      .after(MINUTE);
    expect(world.phases).toEqual(['0100 Succeeded Completed', '0200 Skipped StillRunning']);
    expect(world.schedule.status.overdueSince).toBe('2027-01-01T02:00:00Z');
    world.after(HOUR).after(HOUR).finish().after(SECOND);
    expect([world.phases.at(-1), world.schedule.status.overdueSince]).toEqual(['0400 Running', undefined]);
  });

  test('under Replace waits for the pods, also those that outlive their run', () => {
    const world = new World({ concurrencyPolicy: 'Replace', startingDeadline: '40s' }).after(HOUR).after(HOUR);
    expect(world.phases).toEqual(['0100 Stopping Replaced', '0200 Pending Replacing']);
    world.pods = [{ runUid: 'r0', status: { phase: 'Running' } }];
    expect(world.finish().after(MINUTE).phases).toEqual(['0100 Cancelled Replaced', '0200 Pending Replacing']);
    expect(world.againAt - world.now).toBeLessThanOrEqual(SECOND);
    world.pods = [];
    expect(world.after(SECOND).phases.at(-1)).toBe('0200 Running');
  });

  test('says that it waits for a date which a wrong clock once showed', () => {
    const world = new World().after(9000 * HOUR).after(-9000 * HOUR);
    expect(conditionOf(world, 'Ready')).toMatchObject({ status: 'False', reason: 'ClockMovedBack' });
  });

  test('takes each trigger once, even while suspended, and none from a copy', () => {
    const world = new World({ suspend: true, concurrencyPolicy: 'Allow' });
    world.trigger('other-uid/1').trigger('uid/1').trigger('uid/2').after(HOUR);
    expect(world.phases).toEqual(['000030-manual Running', '000031-manual Running']);
    expect(world.edit({ concurrencyPolicy: 'Forbid' }).trigger('uid/3').phases.at(-1)).toMatch(/Skipped StillRunning/);
  });

  test('keeps the runs of its last times, and those that MLflow still lacks', () => {
    const world = new World({ keep: 2 }).after(HOUR).finish().after(0);
    world.runs.get('s-20270101-0100-a').metadata.finalizers = ['projectrun.dev/tracking'];
    world.runs.get('s-20270101-0100-b').status.conditions = [{ type: 'LogsStored', reason: 'Storing' }];
    for (let count = 0; count < 40; count++) world.after(HOUR).finish().after(0);
    expect([...world.runs.values()].map(timeOf)).toEqual([
      ...['20270101-0100', '20270101-0100'],
      ...['1600', '1600', '1700', '1700'].map((hour) => `20270102-${hour}`),
    ]);
    expect(world.phases).toHaveLength(30);
  });

  test('keeps its last result behind any number of skipped times', () => {
    const world = new World().after(HOUR).finish('Failed').after(HOUR);
    for (let count = 0; count < 40; count++) world.after(HOUR);
    expect(conditionOf(world, 'LastSucceeded').status).toBe('False');
    expect(conditionOf(world.finish().after(0), 'LastSucceeded').status).toBe('True');
  });
});

describe('whatever the clock, the user and the crashes do', () => {
  const EXPRESSIONS = ['30 2 * * *', '*/20 * * * *', '0,30 1-3 * * *', '@every 50m'];
  const event = fc.oneof(
    { weight: 4, arbitrary: fc.record({ seconds: fc.integer({ min: 0, max: 3 * 3600 }) }) },
    fc.record({ seconds: fc.integer({ min: -2 * 3600, max: 0 }) }),
    { weight: 4, arbitrary: fc.record({ writes: fc.nat(12) }) },
    { weight: 2, arbitrary: fc.record({ finish: fc.constantFrom('Succeeded', 'Failed') }) },
    fc.record({
      edit: fc.record(
        { schedule: fc.constantFrom(...EXPRESSIONS), suspend: fc.boolean(), keep: fc.nat(2) },
        { requiredKeys: [] },
      ),
    }),
    fc.record({ image: fc.nat() }),
    fc.record({ trigger: fc.nat() }),
  );
  const starts = fc.constantFrom('2027-03-27T22:00:07Z', '2027-10-30T22:00:07Z');

  test.each(['Forbid', 'Allow', 'Replace'])(
    'under %s a time starts once and whole, or is told as skipped',
    (concurrencyPolicy) => {
      let times = 0;
      const events = fc.array(event, { minLength: 20, maxLength: 60 });
      const property = fc.property(starts, fc.constantFrom(...EXPRESSIONS), events, (start, schedule, all: any[]) => {
        const world = new World({ schedule, concurrencyPolicy, timeZone: 'Europe/Paris' }, start);
        for (const { seconds = 0, writes = 0, finish, edit, image, trigger } of all) {
          world.now += seconds * SECOND;
          if (finish) world.finish(finish);
          if (edit) world.edit(edit);
          if (image !== undefined) world.edit({ runs: stepsOf(`v${image}`) });
          if (trigger !== undefined)
            world.schedule.metadata.annotations = { 'projectrun.dev/trigger': `uid/${trigger}` };
          world.reconcile(writes);
        }
        world.edit({ suspend: true });
        for (let round = 0; round < 3; round++) world.reconcile().finish();

        const names = world.created.map(({ metadata }) => metadata.name);
        expect(names).toEqual([...new Set(names)]);
        const scheduled = world.created.map(timeOf).filter((id) => !id.endsWith('manual'));
        expect(scheduled).toEqual(scheduled.toSorted());
        for (const [id, phases] of world.told) {
          const runs = world.created.filter((run) => timeOf(run) === id);
          expect(['Skipped', 'Succeeded', 'Failed', 'Cancelled'].filter((phase) => phases.has(phase))).toHaveLength(1);
          if (phases.has('Skipped')) expect(runs).toEqual([]);
          else if (!phases.has('Stopping')) expect(runs).toHaveLength(2);
          expect(new Set(runs.map(({ spec }) => spec.image)).size).toBeLessThanOrEqual(1);
          if (concurrencyPolicy !== 'Allow')
            expect(runs.flatMap(({ beside }) => beside).filter((other) => other !== id)).toEqual([]);
        }
        times += scheduled.length / 2;
      });
      fc.assert(property, { seed: 1, numRuns: 150 });
      expect(times).toBeGreaterThan(100);
    },
  );

  test('an operator that wakes when it asks to starts every time, and none early', () => {
    const stepsBack = fc.array(fc.oneof(fc.constant(0), fc.nat(3600)), { minLength: 150, maxLength: 150 });
    const property = fc.property(starts, fc.constantFrom(...EXPRESSIONS), stepsBack, (start, schedule, backs) => {
      const world = new World({ schedule, timeZone: 'Europe/Paris' }, start).reconcile();
      let furthest = world.now;
      for (const [index, back] of backs.entries()) {
        furthest = Math.max(furthest, world.againAt);
        world
          .after(world.againAt - world.now)
          .finish()
          .after(index % 25 === 0 ? -back * SECOND : 0);
      }
      const [next, expected] = [timetableOf(world.schedule.spec, Date.parse(start)), [] as number[]];
      for (let time = next(Date.parse(start)); time <= furthest; time = next(time)) expected.push(time, time);
      expect(world.created.map(({ at }) => at)).toEqual(expected);
      expect(expected).not.toEqual([]);
    });
    fc.assert(property, { seed: 1, numRuns: 20 });
  });
});
