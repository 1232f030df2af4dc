import { afterEach, expect, test, vi } from 'vitest';

afterEach(() => void vi.unstubAllEnvs());

function loadWith(seconds: string) {
  vi.stubEnv('PROJECTRUN_RECONNECT_SECONDS', seconds).resetModules();
  return import('../../../src/cli/follow/observer.js');
}

test.for(['5m', '-1'])('PROJECTRUN_RECONNECT_SECONDS=%s is refused', async (seconds) => {
  await expect(loadWith(seconds)).rejects.toMatchObject({ exitCode: 2, message: expect.stringContaining('seconds') });
});

test.for(['300', ''])('PROJECTRUN_RECONNECT_SECONDS="%s" rides out a failed watch', async (seconds) => {
  const { Observer } = await loadWith(seconds);
  const next = vi.fn().mockResolvedValue({});
  const observer: any = new Observer({ client: { pages: () => ({ next }) } as any, namespace: 'ml' });
  await observer.probe({}, new Error('reset'));
  expect(observer.signal.aborted).toBe(false);
});
