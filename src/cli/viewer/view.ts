import type { Session } from '../cluster.js';
import { CliError, EXIT } from '../errors.js';
import { Observer } from '../follow/observer.js';
import { say } from '../follow/report.js';
import { viewerForLogdir, viewerForRun } from './find.js';
import { FollowedViewer } from './followed-viewer.js';
import { Tunnel } from './tunnel.js';

export interface ViewOptions {
  logdir?: string;
  port?: number;
  /** In milliseconds. */
  timeout: number;
}

/** Forwards a local port to a viewer until the program is interrupted. */
export async function view(session: Session, run: string | undefined, options: ViewOptions): Promise<void> {
  const observer = new Observer(session);
  const tunnel = new Tunnel(session, (error) => {
    // The library rejects with the WebSocket's event, which is no Error.
    const { message } = error as { message: string };
    if (message.endsWith(': 403'))
      observer.close(new CliError('you may not forward ports here: ask for get and create on pods/portforward'));
    else say(`warning: cannot forward a connection: ${message}`);
  });
  try {
    const url = await tunnel.listen(options.port);
    const name = await (run === undefined
      ? viewerForLogdir(session, options.logdir ?? '')
      : viewerForRun(session, observer, run, options));
    const viewer = await FollowedViewer.wake(session, observer, name, options.timeout);
    let pod = await viewer.nextPod();
    tunnel.open(pod);
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(EXIT.succeeded));
    say(`TensorBoard ${name} is ready; Ctrl-C stops forwarding`);
    console.log(url);
    for (;;) {
      await viewer.lossOf(pod);
      tunnel.pause();
      pod = await viewer.nextPod();
      tunnel.open(pod);
      say(`reconnected to pod ${pod.metadata.name}`);
    }
  } finally {
    tunnel.close();
    observer.close();
  }
}
