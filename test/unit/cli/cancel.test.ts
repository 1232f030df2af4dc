import { afterEach, expect, test, vi } from 'vitest';
import { cancelRuns } from '../../../src/cli/follow/endings.js';
import { ApiError } from '../../../src/kube/errors.js';

afterEach(() => void vi.restoreAllMocks());

const runs: any[] = ['first', 'second'].map((name) => ({ metadata: { name, uid: name } }));

function refusingTheFirst(status: number): any {
  return { client: { patch: vi.fn().mockRejectedValueOnce(new ApiError(status, 'refused')) } };
}

test('a run that is deleted meanwhile does not keep the next from being cancelled', async () => {
  const log = vi.spyOn(console, 'log').mockReturnValue();
  const session = refusingTheFirst(404);
  expect(await cancelRuns(session, runs)).toEqual([runs[1]]);
  expect(session.client.patch.mock.lastCall).toMatchObject([{}, { name: 'second' }, { spec: { cancel: true } }]);
  expect(log.mock.calls).toEqual([['first: already deleted']]);
});

test('any other refusal is an error', async () => {
  await expect(cancelRuns(refusingTheFirst(403), runs)).rejects.toThrow('refused');
});
