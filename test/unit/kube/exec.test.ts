import { EventEmitter } from 'node:events';
import { PassThrough } from 'node:stream';
import { finished } from 'node:stream/promises';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { RemoteCommand } from '../../../src/kube/exec.js';
import { openWebSocket } from '../../../src/kube/websocket.js';

// What the real cluster of test/e2e/cli-shell.test.ts cannot show: long silences, and an older protocol.
vi.mock('../../../src/kube/websocket.js');
beforeEach(() => void vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] }));
afterEach(() => void vi.useRealTimers());

async function start(protocol = 'v5.channel.k8s.io') {
  const send = vi.fn((_: Buffer, done: () => void) => done());
  const channel = Object.assign(new EventEmitter(), { protocol, send, ping: vi.fn(), terminate: vi.fn() });
  vi.mocked(openWebSocket).mockResolvedValue(channel);
  const outputs = { stdout: new PassThrough(), stderr: new PassThrough() };
  const request = { pod: { namespace: 'a', name: 'b' }, container: 'main', command: ['cat'], tty: false, ...outputs };
  return { channel, remote: await RemoteCommand.start({} as any, request) };
}

test('a quiet command goes on while pings are answered, and is given up when they are not', async () => {
  const { channel, remote } = await start();
  channel.ping.mockImplementation(() => channel.emit('pong'));
  await vi.advanceTimersByTimeAsync(600_000);
  expect(channel.terminate).not.toHaveBeenCalled();
  channel.ping.mockReset();
  await vi.advanceTimersByTimeAsync(35_000);
  await expect(remote.exited).rejects.toThrow('no answer for 30 s');
});

test('pings that may be stuck behind unread input prove nothing', async () => {
  const { channel, remote } = await start();
  remote.stdin.write(Buffer.alloc(2 ** 20));
  await vi.advanceTimersByTimeAsync(600_000);
  expect(channel.terminate).not.toHaveBeenCalled();
});

test('where the end of input cannot be sent, the connection stays open for the output', async () => {
  const { channel, remote } = await start('v4.channel.k8s.io');
  await finished(remote.stdin.end());
  expect([remote.canEndInput, channel.send.mock.calls, channel.terminate.mock.calls]).toEqual([false, [], []]);
});
