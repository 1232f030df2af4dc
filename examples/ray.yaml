# A Ray cluster that lasts as long as its driver, with two groups of workers.
apiVersion: v1
kind: ConfigMap
metadata:
  name: ray-groups
data:
  stages.py: |
    import socket

    def load(shard):
        print(f"loading on {socket.gethostname()}")
        return list(range(shard * 10, shard * 10 + 10))

    def train(*shards):
        print(f"training on {socket.gethostname()}")
        return sum(map(sum, shards))
  main.py: |
    import ray
    import stages

    ray.init()
    # Each worker has one unit of the resource "group:<its group>". A task that asks for a little of it runs there.
    load = ray.remote(stages.load).options(resources={"group:loaders": 0.01})
    train = ray.remote(stages.train).options(resources={"group:trainers": 0.01})
    print("total", ray.get(train.remote(*[load.remote(shard) for shard in range(4)])))
---
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: ray-groups
spec:
  image: rayproject/ray:2.54.0
  source:
    configMap: { name: ray-groups }
  command: [python, main.py]
  resources:
    requests: { cpu: 100m, memory: 1Gi }
  ray:
    workerGroups:
      - name: loaders
        replicas: 1
        maxReplicas: 8
      - name: trainers
        replicas: 1
        resources:
          requests: { cpu: 200m, memory: 1Gi }
          # limits: { nvidia.com/gpu: 1 }
