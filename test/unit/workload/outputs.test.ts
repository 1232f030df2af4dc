import fc from 'fast-check';
import { expect, test } from 'vitest';
import { messageLimitOf, parseOutputs } from '../../../src/workload/outputs.js';
import { aJob, aPod, timeline } from '../kinds/run/builders.js';

test.each<[string, object]>([
  ['model=s3://b/m.pt?v=1\nrows=3\n', { model: 's3://b/m.pt?v=1', rows: '3' }],
  ['\uFEFFa=1\r\n\r\n  b= two \r\n', { a: '1', b: ' two ' }],
  ['a=1\na=2\nempty=', { a: '2', empty: '' }],
  ['__proto__=x', JSON.parse('{"__proto__": "x"}')],
  [' {"a": "x\\ny", "id": 12345678901234567890, "lr": 1.0}\n', { a: 'x\ny', id: '12345678901234567890', lr: '1.0' }],
  [
    '{"loss": NaN, "ok": true, "tags": ["a", {"b": "}"}], "o": {}}',
    { loss: 'NaN', ok: 'true', tags: '["a", {"b": "}"}]', o: '{}' },
  ],
  ['{}', {}],
])('%j', (text, values) => expect(parseOutputs(text)).toEqual({ values }));

test.each([
  ['a=1\ndone\n', 'line 2 is not name=value: "done"'],
  ['a = 1', 'line 1 is not name=value'],
  ['["a"]', 'line 1 is not name=value'],
  ['{"a": 1}\n{"b": 2}', 'not one JSON object'],
  ["{'a': 1}", 'not one JSON object'],
  ['a=\uFFFD', 'not UTF-8'],
  ['{"a": "\\ud800"}', 'not UTF-8'],
  [`a=${'é'.repeat(2047)}`, "cut at this pod's limit of 4096 bytes"],
])('%j is refused', (text, fault) => expect(parseOutputs(text)).toEqual({ fault: expect.stringContaining(fault) }));

test('what is written comes back, in either form; a JSON object that is cut anywhere gives nothing', () => {
  const value = fc.string({ unit: 'grapheme', maxLength: 20 }).filter((each) => !each.includes('\uFFFD'));
  const outputs = fc.dictionary(fc.stringMatching(/^[a-z_][\w.-]{0,9}$/), value, { maxKeys: 8, noNullPrototype: true });
  const property = fc.property(
    outputs,
    fc.constantFrom('\n', '\r\n'),
    fc.nat(2),
    fc.nat(),
    (values, end, indent, cut) => {
      const lines = Object.entries(values).map(([name, each]) => `${name}=${each}${end}`);
      const json = JSON.stringify(values, null, indent);
      expect(parseOutputs(lines.join(''))).toEqual({ values });
      expect(parseOutputs(json)).toEqual({ values });
      expect(parseOutputs(json.slice(0, 1 + (cut % (json.length - 1))))).toHaveProperty('fault');
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a pod's containers share 12 KiB", () => {
  const limitWith = (inits: number) =>
    messageLimitOf({ spec: { containers: [{}], initContainers: Array(inits).fill({}) } } as any);
  expect([limitWith(0), limitWith(2), limitWith(3)]).toEqual([4096, 4096, 3072]);
});

function exited(message: string, exitCode = 0, metadata = {}) {
  const pod = aPod({ from: 1, to: 5, exitCode, ...metadata });
  pod.status.containerStatuses[0].state.terminated.message = message;
  return pod;
}

test('the outputs are those of the lowest rank that wrote any', () => {
  const pods = ['', 'by=1', 'by=2'].map((message, rank) =>
    exited(message, 0, {
      name: `rank-${rank}`,
      annotations: { 'batch.kubernetes.io/job-completion-index': `${rank}` },
    }),
  );
  const job = aJob({ conditions: ['Complete'] });
  expect(timeline()(60, { job, pods: pods.toReversed() })).toMatchObject({ phase: 'Succeeded', outputs: { by: '1' } });
});

test.each([
  ['model=s3://b/m.pt\n', ''],
  ['{\n  "model": "m.pt"\n}', ''],
  ['model=m.pt\nthe disk is full\n', ': the disk is full'],
  ['model=m.pt\nval_error=0.1', ''],
  ['error=timeout', ': error=timeout'],
  ['{"why":"out of memory"}', ': {"why":"out of memory"}'],
])('a failure with %j in the file has no outputs, and quotes only a cause', (written, quoted) => {
  const { message, outputs } = timeline()(60, { job: aJob({ conditions: ['Failed'] }), pods: [exited(written, 3)] });
  expect([message, outputs]).toEqual([`container "main" exited with code 3${quoted}`, undefined]);
});
