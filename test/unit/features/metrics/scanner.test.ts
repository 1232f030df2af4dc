import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Scanner } from '../../../../src/features/metrics/scanner.js';
import { LogCursor } from '../../../../src/workload/logs/cursor.js';

const latin1 = (text: string) => Buffer.from(text).toString('latin1');

/** Each report as `[name, value, step]`. */
function scan(log: string, names: string[], step?: string) {
  const found: unknown[][] = [];
  const scanner = new Scanner({ names, step }, ({ reports }) =>
    found.push(...reports.map((each) => (step ? [each.name, each.value, each.step] : [each.name, each.value]))),
  );
  scanner.write(latin1(log), 'now');
  scanner.flush();
  return found;
}

const valuesOf = (log: string, name = 'loss') => scan(log, [name]).map(([, value]) => value);

function stepsOf(log: string, step: string) {
  const steps = new Set<number | undefined>();
  new Scanner({ names: ['loss'], step }, (line) => steps.add(line.step)).write(latin1(log), 'now');
  return [...steps].filter((each) => each !== undefined);
}

// What each library printed for two epochs of a small model, with its output in a file.
const sample = (name: string) => readFileSync(new URL(`samples/${name}.txt`, import.meta.url), 'utf8');

describe('real trainers', () => {
  test('Hugging Face', () => {
    expect(scan(sample('transformers-5.17'), ['loss', 'eval_loss'], 'epoch')).toEqual([
      ['loss', 0.6938, 0.5],
      ['loss', 0.693, 1],
      ['eval_loss', 0.6922, 1],
      ['loss', 0.6869, 1.5],
      ['loss', 0.6982, 2],
      ['eval_loss', 0.691, 2],
    ]);
  });

  test('Keras', () => {
    const log = sample('keras-3.15');
    expect(valuesOf(log)).toEqual([0.6073, 0.7899, 0.7733, 0.9307, 0.7479, 0.7479]);
    expect(valuesOf(log, 'val_loss')).toEqual([0.782, 0.754]);
    expect(stepsOf(log, 'epoch')).toEqual([1, 2]);
    expect(stepsOf(log, 'step')).toEqual([]);
  });

  test("Lightning's tqdm bar", () => {
    const log = sample('lightning-2.6-tqdm');
    expect([...new Set(valuesOf(log))]).toEqual([0.168, 0.11, 0.0597, 0.159, 0.104, 0.0622]);
    expect([...new Set(valuesOf(log, 'val_loss'))]).toEqual([0.104, 0.101]);
    expect([...new Set(valuesOf(log, 'bad'))]).toEqual([NaN]);
    expect(stepsOf(log, 'epoch')).toEqual([0, 1]);
  });

  test("Lightning's Rich bar, which wraps between a name and its value", () => {
    expect(scan(sample('lightning-2.6-rich'), ['loss', 'bad', 'val_loss'])).toEqual([
      ['loss', 0.062],
      ['bad', NaN],
      ['val_loss', 0.101],
    ]);
    expect(valuesOf(sample('lightning-2.6-rich'))).toEqual([0.062]);
  });
});

test.each<[string, number]>([
  ['loss=0.5', 0.5],
  ['loss = .5', 0.5],
  ['INFO:root:loss: -1.5e-3', -0.0015],
  ['2026-01-02 03:04:05,678 - train - INFO - epoch 3 loss: 2', 2],
  ['{"level": "info", "loss":1E+2, "step": 3}', 100],
  ['{"msg": "{\\"loss\\": 0.5}"}', 0.5],
  ['{"msg": "loss=0.5"}', 0.5],
  ["{'loss': np.float64(0.25)}", 0.25],
  ["loss: tensor(0.0622, device='cuda:0', grad_fn=<MseLossBackward0>)", 0.0622],
  ['loss: tensor(2., grad_fn=<X>)', 2],
  ['\x1b[1;32mloss\x1b[0m=\x1b[36m0.5\x1b[0m', 0.5],
  ['The final loss: 0.5.', 0.5],
  ['Training...loss=0.5', 0.5],
  ['lr=0.1,loss=5,acc=0.3', 5],
  ['loss: 1,234.5', 1234.5],
  ['loss: 95.5%', 95.5],
  ['loss=0.5\r\n', 0.5],
  ['{"loss": NaN}', NaN],
  ['loss=-inf', -Infinity],
  ['{"loss": Infinity}', Infinity],
  ['loss=1e999', Infinity],
])('%j reports %d', (line, value) => expect(valuesOf(line)).toEqual([value]));

test.each([
  ...['val_loss=1', 'val/loss=1', 'val.loss=1', 'val-loss=1', 'éloss=1', 'loss_total=1', 'loss/train=1', 'loss@5=1'],
  ...[
    'val loss: 1',
    'VAL  loss: 1',
    'dev loss: 1',
    'Validation: loss=1',
    'val:loss=1',
    '{"smooth loss": 1}',
    '\x1b[1mval_\x1b[0mloss=1',
    'python train.py --loss=1',
    'Loss: 1',
  ],
  ...['loss 1', 'loss=', 'loss=mse', 'loss: information', 'loss=nano', 'loss=1.2.3', 'loss=1.5k', 'loss=0x1f'],
  ...['loss: 12:30:01', 'loss=1,000k', 'loss=0,5', 'loss=1e-5x', 'loss:\n1', 'val_loss:\n          1'],
])('%j reports no loss', (line) => expect(valuesOf(line)).toEqual([]));

test('the longest name wins, and a name is text', () => {
  const names = ['loss', 'smooth loss', 'acc (top-1)', 'a.c', '損失', 'constructor'];
  expect(scan('smooth loss=1 loss=2 acc (top-1): 3 abc=4 損失=5', names)).toEqual([
    ['smooth loss', 1],
    ['loss', 2],
    ['acc (top-1)', 3],
    ['損失', 5],
  ]);
});

test('a step is also read from a heading, but not from a sentence', () => {
  const log = 'Step 5: warm\nINFO step [ 6/10]\nwill stop at step 900\nglobal_step=800\nstep=nan\n';
  expect(stepsOf(log, 'step')).toEqual([5, 6]);
  const logged = 'INFO:root:Epoch 1 loss: 1\n03:04 INFO Epoch 2: loss=1\n[Epoch 3] loss=1\nEpoch: 4, loss: 1\n';
  expect(stepsOf(`${logged}Epoch 5 | time per epoch: 45.2s\nbest-epoch 2\n`, 'epoch')).toEqual([1, 2, 3, 4, 5]);
});

test('an endless line gives every value, and little of it is held', () => {
  const values: number[] = [];
  const scanner = new Scanner({ names: ['loss'] }, ({ reports }) => values.push(...reports.map(({ value }) => value)));
  const wanted = Array.from({ length: 20_000 }, (_, index) => index + 0.125);
  for (const value of wanted) {
    scanner.write(`val_loss: 7 ${'x'.repeat(value % 1000 < 1 ? 40_000 + value : 0)} loss: ${value} `, 'now');
    expect(scanner.unread).toBeLessThan(16 * 1024);
  }
  scanner.flush();
  expect(values).toEqual(wanted);
});

test('a log gives the same values in any chunks, and when it is read on from any stored place', () => {
  const piece = fc.constantFrom(
    ...['loss', 'val_', '=', ': ', '0.25', '7', 'e-3', 'nan', ' ', ', ', '\r', '\x1b[1m', 'é', 'step=3 ', 'loss=1 '],
    ...['x'.repeat(9000), 'loss=2.5 '.repeat(1000)],
  );
  const lines = fc.array(fc.array(piece, { maxLength: 12 }), { maxLength: 6 });
  const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 20_000 })), {
    minLength: 1,
  });
  const stamp = (index: number) => `2026-01-01T00:00:00.${String(index).padStart(9, '0')}Z `;

  const read = (stream: string, chunkSizes: number[], stops: number[]) => {
    const found: unknown[] = [];
    let position: LogCursor['position'];
    for (const stop of [...stops, Infinity]) {
      const scanner = new Scanner({ names: ['loss'], step: 'step' }, (line) => found.push(line));
      const [cursor, part] = [new LogCursor(undefined, position), stream.slice(0, stop)];
      cursor.beginStream();
      for (let start = 0, index = 0; start < part.length; index++) {
        const end = start + chunkSizes[index % chunkSizes.length]!;
        cursor.read(part.slice(start, end), (text, time) => scanner.write(text, time));
        start = end;
      }
      if (stop === Infinity) scanner.flush();
      position = cursor.position && { ...cursor.position, length: cursor.position.length - scanner.unread };
    }
    return found;
  };
  const stops = fc.array(fc.oneof(fc.nat(200), fc.nat(60_000)), { maxLength: 3 });
  const property = fc.property(lines, sizes, stops, (log, chunkSizes, at) => {
    const stream = latin1(log.map((line, index) => stamp(index) + line.join('')).join('\n'));
    expect(read(stream, chunkSizes, at)).toEqual(read(stream, [Infinity], []));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
