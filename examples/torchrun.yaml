# An all-reduce across two pods. torchrun finds the other nodes from the environment, so it needs no flags.
apiVersion: v1
kind: ConfigMap
metadata:
  name: all-reduce
data:
  train.py: |
    import torch
    import torch.distributed as dist

    dist.init_process_group("gloo")
    total = torch.tensor([dist.get_rank() + 1])
    dist.all_reduce(total)
    print(f"rank {dist.get_rank()} of {dist.get_world_size()}: the sum is {total.item()}")
    dist.destroy_process_group()
---
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: all-reduce
spec:
  image: pytorch/pytorch:2.9.1-cuda12.8-cudnn9-runtime
  source:
    configMap: { name: all-reduce }
  command: [torchrun, train.py]
  torch:
    nodes: 2
    processesPerNode: 1
