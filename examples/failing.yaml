# A run that fails. Its status keeps the exit code and the end of the log.
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: failing
spec:
  image: busybox:1.37
  command:
    - sh
    - -c
    - |
      echo "epoch 1: loss 0.93"
      echo "epoch 2: loss is NaN" >&2
      exit 3
