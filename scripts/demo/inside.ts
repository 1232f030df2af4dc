// The demo's part inside the throwaway cluster.
import { BUSYBOX } from '../../test/harness/addresses.js';
import { main } from '../../test/harness/command.js';
import { OPERATOR, operatorImage, SYSTEM_NAMESPACE } from '../../test/harness/install.js';
import { buildOperatorImage } from '../../test/harness/operator-image.js';
import { environmentImage, operatorSettings, packageServer } from '../../test/support/packages.tools.js';
import { heading, shownPrograms, tour } from './tour.js';

await main(async () => {
  const programs = shownPrograms();
  const { kubectl } = programs;
  heading('Building the Dockerfile');
  await Promise.all([buildOperatorImage(await operatorImage()), packageServer.start(), environmentImage.push()]);

  heading('Installing the operator');
  // The cluster has no route out, so it gets a package index and images of its own.
  const settings = Object.entries({ ...operatorSettings, PROJECTRUN_GIT_IMAGE: BUSYBOX });
  await kubectl('apply', '-f', 'manifests/operator/namespace.yaml');
  await kubectl(
    'create',
    'configmap',
    OPERATOR,
    '-n',
    SYSTEM_NAMESPACE,
    ...settings.map((pair) => `--from-literal=${pair.join('=')}`),
  );
  await kubectl('apply', '-k', 'manifests');
  await kubectl('rollout', 'status', '-n', SYSTEM_NAMESPACE, `deployment/${OPERATOR}`, '--timeout=180s');
  await tour(programs);
  return 0;
});
