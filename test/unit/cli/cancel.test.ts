import { afterEach, expect, test, vi } from 'vitest';
import { cancellation, sendToAll } from '../../../src/cli/follow/requests.js';
import { ApiError } from '../../../src/kube/errors.js';

afterEach(() => void vi.restoreAllMocks());

const runs: any[] = ['first', 'second'].map((name) => ({ metadata: { name, uid: name } }));

function refusingTheFirst(status: number): any {
  return {
    client: { patch: vi.fn().mockRejectedValueOnce(new ApiError(status, 'refused')).mockResolvedValue(runs[1]) },
  };
}

test('a run that is deleted meanwhile does not keep the next from being cancelled', async () => {
  const log = vi.spyOn(console, 'log').mockReturnValue();
  const session = refusingTheFirst(404);
  expect(await sendToAll(session, runs, cancellation)).toEqual([runs[1]]);
  expect(session.client.patch.mock.lastCall).toMatchObject([{}, { name: 'second' }, { spec: { cancel: true } }]);
  expect(log.mock.calls).toEqual([['first: already deleted']]);
});

test('any other refusal is an error', async () => {
  await expect(sendToAll(refusingTheFirst(403), runs, cancellation)).rejects.toThrow('refused');
});
