# Two nodes train a small model, and go on from their last checkpoint after a preemption.
# The weights come out the same however often the run is interrupted.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: checkpoints
spec:
  accessModes: [ReadWriteMany]
  resources: { requests: { storage: 1Gi } }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: spot
data:
  train.py: |
    import hashlib
    import os
    import signal
    import sys
    import time
    from pathlib import Path

    import torch
    import torch.distributed as dist

    STEPS = 300
    stop_asked = False


    def ask_to_stop(*_):
        global stop_asked
        stop_asked = True


    signal.signal(signal.SIGTERM, ask_to_stop)
    dist.init_process_group("gloo")
    rank, world = dist.get_rank(), dist.get_world_size()

    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(8, 32), torch.nn.Tanh(), torch.nn.Linear(32, 1))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    checkpoint = Path("/checkpoints", os.environ["RUN_UID"] + ".pt")
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        done = saved["step"]
    parallel = torch.nn.parallel.DistributedDataParallel(model)
    print(f"attempt {os.environ['PROJECTRUN_ATTEMPT']} starts after step {done}")

    for step in range(done + 1, STEPS + 1):
        # Each batch follows from its step, so a run that resumes sees the data that it would have seen.
        x = torch.randn(64, 8, generator=torch.Generator().manual_seed(step * world + rank))
        loss = torch.nn.functional.mse_loss(parallel(x), x.sum(1, keepdim=True).sin())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        time.sleep(float(os.environ.get("SECONDS_PER_STEP", "0.1")))  # Stands for a larger model.

        # Only one pod may have got the signal, so the ranks agree on when to stop.
        stop = torch.tensor(int(stop_asked))
        dist.all_reduce(stop)
        if rank == 0 and (stop or step % 10 == 0):
            # Renamed into place, so that a kill never leaves half a file.
            partial = checkpoint.with_suffix(".partial")
            torch.save({"model": model.state_dict(), "optimizer": optimizer.state_dict(), "step": step}, partial)
            partial.replace(checkpoint)
            print(f"saved step {step}, loss {loss.item():.4f}")
        if stop:
            dist.barrier()
            sys.exit(143)

    weights = torch.nn.utils.parameters_to_vector(model.parameters()).tolist()
    print("weights", hashlib.sha256(repr(weights).encode()).hexdigest())
    dist.destroy_process_group()
---
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: spot
spec:
  image: pytorch/pytorch:2.9.1-cuda12.8-cudnn9-runtime
  source:
    configMap: { name: spot }
  command: [torchrun, train.py]
  torch: { nodes: 2, processesPerNode: 1 }
  resources:
    limits: { memory: 1Gi }
  env:
    - name: RUN_UID
      valueFrom: { fieldRef: { fieldPath: "metadata.labels['projectrun.dev/run-uid']" } }
  retries: 1
  silenceTimeout: 10m
  recovery: { interruptions: 20, maxMemory: 4Gi }
  jobTemplate:
    spec:
      template:
        spec:
          terminationGracePeriodSeconds: 90
          containers:
            - name: main
              volumeMounts: [{ name: checkpoints, mountPath: /checkpoints }]
          volumes:
            - name: checkpoints
              persistentVolumeClaim: { claimName: checkpoints }
