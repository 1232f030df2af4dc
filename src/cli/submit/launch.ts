import { messageOf } from '../../kube/errors.js';
import { followRun } from '../follow/follow.js';
import { cancellation, send } from '../follow/requests.js';
import { EXIT, printJson, say } from '../output.js';
import type { RunSettings } from '../run-flags.js';
import type { Session } from '../session.js';
import { create } from './create.js';
import type { Submission } from './submission.js';

/** Creates the run and, unless detached, follows it. Returns the exit status. */
export async function launch(
  session: Session,
  submission: Submission,
  { detach, output }: Pick<RunSettings, 'detach' | 'output'> = {},
): Promise<number> {
  const creation = create(session, submission);
  const leave = (message: string): never => {
    say(message);
    process.exit(EXIT.unknown);
  };
  // In place before the run exists, so that no Ctrl-C can leave it running unseen.
  let interrupted = false;
  process.on('SIGINT', () => {
    if (interrupted) leave('not waiting for the run to stop');
    interrupted = true;
    say('Cancelling; press Ctrl-C again to leave without waiting');
    creation.then(
      (run) =>
        send(session, run, cancellation).catch((error: unknown) =>
          leave(`the run was not cancelled: ${messageOf(error)}`),
        ),
      () => undefined,
    );
  });

  const run = await creation;
  if (detach) {
    if (output) printJson(run);
    else console.log(run.metadata.name);
    return EXIT.succeeded;
  }
  say(`Created run ${run.metadata.name} in namespace ${session.namespace}`);
  return followRun(session, run, output);
}
