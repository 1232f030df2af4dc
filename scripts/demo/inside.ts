// The demo's part inside the throwaway cluster.
import { main } from '../../test/harness/command.js';
import { OPERATOR, operatorImage, SYSTEM_NAMESPACE } from '../../test/harness/install.js';
import { buildOperatorImage } from '../../test/harness/operator-image.js';
import { heading, shownKubectl, tour } from './tour.js';

await main(async () => {
  const kubectl = shownKubectl();
  heading('Building the Dockerfile');
  await buildOperatorImage(await operatorImage());

  heading('Installing the operator');
  await kubectl('apply', '-k', 'manifests');
  await kubectl('rollout', 'status', '-n', SYSTEM_NAMESPACE, `deployment/${OPERATOR}`, '--timeout=180s');
  await tour(kubectl);
  return 0;
});
