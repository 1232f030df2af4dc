# Ray's autoscaler starts two workers for two actors, and removes them when they fall idle.
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: ray-autoscale
spec:
  image: rayproject/ray:2.54.0
  command:
    - python
    - -uc
    - |
      import socket, time
      import ray

      @ray.remote(num_cpus=1)
      class Simulator:
          def host(self):
              return socket.gethostname()

      ray.init()
      simulators = [Simulator.remote() for _ in range(2)]
      print("simulating on", *sorted(ray.get([simulator.host.remote() for simulator in simulators])))
      del simulators
      while sum(node["Alive"] for node in ray.nodes()) > 1:
          time.sleep(1)
      print("only the head is left")
      time.sleep(5)
  resources:
    requests: { cpu: 100m, memory: 1Gi }
  ray:
    autoscale: true
    idleTimeout: 30s # The default is 60s.
    head:
      logicalResources: { CPU: 0 } # Keeps tasks and actors off the head.
    workerGroups:
      - name: simulators
        maxReplicas: 4
