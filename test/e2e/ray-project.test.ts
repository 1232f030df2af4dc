import { expect, test } from 'vitest';
import { projectRun, useNamespace } from '../harness/index.js';
import { rayImage } from '../support/distributed.tools.js';
import { useGitServer } from '../support/git-server.js';
import { trackedIn } from '../support/mlflow.js';
import { mlflowServer } from '../support/mlflow.tools.js';
import { rayCluster } from '../support/ray.js';

const ns = useNamespace();
const git = useGitServer();
const slow = { timeout: 400_000 };

const MLproject = `entry_points:
  main:
    parameters: {scale: float, note: string}
    command: python main.py {scale} {note}
`;
const main = `import sys, ray, model
ray.init()
print("note:", sys.argv[2])
print("from", ray.get(ray.remote(model.fit).options(resources={"group:cpu": 0.01}).remote(float(sys.argv[1]))))
`;
const model = (weight: number) => `import socket
def fit(scale):
    import mlflow
    mlflow.log_metric("score", ${weight} * scale)
    return socket.gethostname()
`;

test(
  "a project from Git runs on Ray: a late worker has the head's commit, and logs to the run in MLflow",
  slow,
  async () => {
    const [repository] = await Promise.all([
      git.repository({ MLproject, 'main.py': main, 'model.py': model(2) }),
      mlflowServer.start(),
    ]);
    const note = `it's $(HOME) "$$"`;
    const spec = {
      image: rayImage.ref,
      source: { git: { url: repository.url, revision: 'main' } },
      project: { parameters: { scale: 1.5, note } },
      tracking: { experiment: ns.name },
      ray: {
        head: { logicalResources: { CPU: 0 } },
        workerGroups: [{ name: 'cpu', replicas: 0 }],
      },
    };
    await ns.create(projectRun('combined', spec));
    await ns.waitForRun('combined', ({ status }) => status.ray?.headPod ?? status.finishTime, slow);
    await repository.commit({ 'model.py': model(100) });
    await rayCluster(ns, 'combined').edit({ replicas: 1 });

    await ns.waitForRun('combined', 'Succeeded', slow);
    const { run, record } = await trackedIn(ns, 'combined', 'Succeeded');
    expect(run.status.source.commit).toBe(repository.first);
    expect(record).toMatchObject({ status: 'FINISHED', params: { scale: '1.5', note }, metrics: { score: 3 } });
    const log = await ns.logs('combined');
    expect(log).toContain(`note: ${note}`);
    expect(log).toMatch(/from combined-\w+-cpu-1/);
  },
);
