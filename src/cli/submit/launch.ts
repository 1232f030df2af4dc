import { messageOf } from '../../kube/errors.js';
import { followRun } from '../follow/follow.js';
import { cancellation, send } from '../follow/requests.js';
import { isSweep, nameOf, RUN, SWEEP } from '../kinds.js';
import type { ClusterOptions } from '../options.js';
import { EXIT, printJson, say } from '../output.js';
import type { RunSettings } from '../run-flags.js';
import type { Session } from '../session.js';
import { followSweep } from '../sweep/follow.js';
import { create } from './create.js';
import type { Submission } from './submission.js';

/** Creates the run or the sweep and, unless detached, follows it. A schedule is not followed. Returns the exit status. */
export async function launch(
  session: Session,
  submission: Submission,
  options: ClusterOptions & Pick<RunSettings, 'detach' | 'output'> = {},
): Promise<number> {
  if (submission.schedule) return (await import('../schedule/launch.js')).launchSchedule(session, submission, options);
  const { detach, output } = options;
  const { noun } = submission.sweep ? SWEEP : RUN;
  const creation = create(session, submission);
  const leave = (message: string): never => {
    say(message);
    process.exit(EXIT.unknown);
  };
  // In place before the run exists, so that no Ctrl-C can leave it running unseen.
  let interrupted = false;
  process.on('SIGINT', () => {
    if (interrupted) leave(`not waiting for the ${noun} to stop`);
    interrupted = true;
    say('Cancelling; press Ctrl-C again to leave without waiting');
    creation.then(
      (run) =>
        send(session, run, cancellation).catch((error: unknown) =>
          leave(`the ${noun} was not cancelled: ${messageOf(error)}`),
        ),
      () => undefined,
    );
  });

  const run = await creation;
  if (detach) {
    if (output) printJson(run);
    else console.log(nameOf(run));
    return EXIT.succeeded;
  }
  say(`Created ${noun} ${run.metadata.name} in namespace ${session.namespace}`);
  return isSweep(run) ? followSweep(session, run, options) : followRun(session, run, output);
}
