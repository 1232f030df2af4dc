import { describe, expect, test } from 'vitest';
import { chainOf } from '../../../src/cli/needs/chain.js';
import { chainSections } from '../../../src/cli/needs/description.js';
import { checkNeedsAgainst, needsFor } from '../../../src/cli/needs/flag.js';
import { withEarlierResults } from '../../../src/cli/needs/results.js';
import { renderJob } from '../../../src/cli/render/jobs.js';
import { descriptionOf } from '../../../src/cli/show/description.js';
import { sorted, summaryOf } from '../../../src/cli/show/runs-table.js';
import { changed, specAgain } from '../../../src/cli/submit/again.js';
import { ApiError } from '../../../src/kube/errors.js';

const runOf = (name: string, spec: object = {}, status: object = {}): any => ({
  kind: 'ProjectRun',
  metadata: { name, namespace: 'ml', uid: name, creationTimestamp: '2030-01-01T00:00:00Z' },
  spec,
  status: { phase: 'Succeeded', ...status },
});
const met = (name: string, values?: object) => ({ kind: 'ProjectRun', name, uid: name, values });

describe('--needs', () => {
  test('merges what is given for one name', () => {
    const needs = ['a,data=outputs.path', 'sweep/a,lr=parameters.lr', 'prun/a,env.ROWS=outputs.rows,until=Finished'];
    expect(needsFor({ needs })).toEqual([
      { name: 'a', until: 'Finished', parameters: { data: 'outputs.path' }, env: { ROWS: 'outputs.rows' } },
      { kind: 'RunSweep', name: 'a', parameters: { lr: 'parameters.lr' } },
    ]);
    expect(needsFor({ needs: ['a,until=outputs.day'] })).toEqual([{ name: 'a', parameters: { until: 'outputs.day' } }]);
  });

  test.for<[object, string]>([
    [{ needs: [''] }, 'begin with the name of a run'],
    [{ needs: ['data=outputs.path'] }, 'begin with the name of a run'],
    [{ needs: ['schedule/a'] }, 'name one of its runs'],
    [{ needs: ['a,b'] }, 'another run takes its own --needs'],
    [{ needs: ['a,env.=phase'] }, 'env.VARIABLE=VALUE'],
    [{ needs: ['a,x=output.path'] }, 'must be outputs.NAME'],
    [{ needs: ['a,until=Failed'] }, 'Succeeded or Finished'],
    [{ needs: ['a,x=phase', 'a,x=outputs.x'] }, '"x" twice'],
    [{ needs: ['a,x=phase', 'b,x=phase'] }, '"x" twice'],
    [{ needs: ['a,x=phase'], paramList: ['x=1'] }, 'and -P both'],
    [{ needs: ['a,env.X=phase'], env: ['X=1'] }, 'and --env both'],
    [{ needs: Array.from({ length: 21 }, (_, index) => `a${index}`) }, 'the limit is 20'],
  ])('refuses %j', ([flags, words]) => {
    expect(() => needsFor(flags)).toThrow(/^--needs/);
    expect(() => needsFor(flags)).toThrow(words);
  });

  test('refuses a run that needs itself, but not a sweep of that name', () => {
    const [spec, submission] = [{ needs: [{ name: 'a' }] }, { stem: '', name: 'a', spec: {} }];
    expect(() => checkNeedsAgainst(spec, submission)).toThrow('wait for itself');
    checkNeedsAgainst(spec, { ...submission, sweep: { parameters: {} } });
  });
});

describe('a later step', () => {
  const mlproject = 'entry_points: {main: {parameters: {data: string, lr: float}, command: "train {data} {lr}"}}';
  const needs = [
    { name: 'prepare', parameters: { data: 'outputs.path' }, env: { ROWS: 'outputs.rows' } },
    { name: 'tune', parameters: { lr: 'outputs.lr' } },
  ];
  const status = { needs: [met('prepare', { 'outputs.path': '/v1', 'outputs.rows': '$(X)' })] };
  const train = runOf('train', { image: 'i', project: { mlproject }, needs }, status);
  const again = (run: any, flags: object, parameters?: Record<string, string>) => {
    const settings = { tracking: true, ...flags };
    const old = withEarlierResults(run, settings);
    return changed(specAgain(old, parameters), old, {}, settings);
  };

  test('is run again with the values that it has, and the needs that are left', () => {
    const { project, env, needs: left } = again(train, {});
    expect([project?.parameters, env, left]).toEqual([{ data: '/v1' }, [{ name: 'ROWS', value: '$$(X)' }], [needs[1]]]);
  });

  test('takes flags over values and needs alike', () => {
    const flags = { paramList: ['data=/v2', 'lr=1'], env: ['ROWS=2'] };
    const { project, env, needs: left } = again(train, flags, { data: '/v2', lr: '1' });
    expect(project?.parameters).toEqual({ data: '/v2', lr: '1' });
    expect([env, left]).toEqual([[{ name: 'ROWS', value: '2' }], [{ name: 'tune' }]]);
    expect(again(train, { needs: ['other'] }).needs).toEqual([{ name: 'other' }]);
    expect(again(train, { command: ['true'] }).needs).toEqual([{ name: 'tune' }]);
  });

  test("counts a need's parameter as given, with a template's project too", () => {
    const resolvedSpec = train.spec;
    const templated = runOf('train', { templateRef: { name: 't' }, needs }, { ...status, resolvedSpec });
    expect(again(templated, { paramList: ['x=1'] }, { x: '1' }).project).toEqual({
      parameters: { data: '/v1', x: '1' },
    });
  });

  test('is sorted by a value that it took', () => {
    const other = runOf('other', { project: { parameters: { data: '/v0' } } });
    const rows = sorted([other, train].map(summaryOf), { by: 'parameters', name: 'data', isDescending: true }, 0);
    expect(rows.map(({ metadata }) => metadata.name)).toEqual(['train', 'other']);
  });

  test('is rendered with stand-ins', () => {
    expect(JSON.stringify(renderJob(train, []).job)).toContain('need:tune/outputs.lr');
  });

  test('that lacks a value is told where', () => {
    const failedNeed = { kind: 'RunSweep', name: 'search', reason: 'MissingValue' };
    const lines = descriptionOf(runOf('a', {}, { phase: 'Failed', reason: 'NeedFailed', failedNeed }), {}, 0, {});
    expect(lines.join('\n')).toMatch(/Have sweep search give that value.*\n +projectrun describe sweep\/search/);
  });
});

describe('a chain', () => {
  async function linesOf(runs: any[]) {
    const client = {
      get: (_: unknown, { name }: any) => {
        const found = runs.find(({ metadata }) => metadata.name === name);
        return found ? Promise.resolve(found) : Promise.reject(new ApiError(404, 'not found'));
      },
      pages: ({ kind }: any) => [{ items: runs.filter((run) => run.kind === kind) }],
    };
    const chain = await chainOf({ client, namespace: 'ml' } as any, runs[0]);
    return chainSections(chain).map(({ list }) => list.filter(Boolean));
  }
  const needing = (...names: string[]) => ({ needs: names.map((name) => ({ name })) });

  test('tells the runs that were needed from later ones of their names', async () => {
    const earlier = (name: string) => ({ ...met(name), uid: 'earlier' });
    const lines = await linesOf([
      runOf('c', needing('a', 'b', 'z'), { needs: [met('a'), earlier('b')] }),
      runOf('b', needing('y')),
      runOf('d', needing('c'), { needs: [earlier('c')] }),
      runOf('e', needing('c')),
    ]);
    expect(lines).toEqual([
      ['a: met, and deleted since', 'b: met by an earlier one of that name', 'z: does not exist'],
      ['e: Succeeded'],
    ]);
  });

  test('ends, though it is a cycle or very long', async () => {
    const [cycle] = await linesOf([runOf('a', needing('b')), runOf('b', needing('a'))]);
    expect(cycle).toEqual(['b: Succeeded', '  needs a: Succeeded']);
    const [long] = await linesOf(Array.from({ length: 99 }, (_, at) => runOf(`r${at}`, needing(`r${at + 1}`))));
    expect(long).toHaveLength(30);
    expect(long?.at(-1)).toContain('needs more');
  });
});
