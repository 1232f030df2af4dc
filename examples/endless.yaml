# A run that goes on until it is cancelled:
#   kubectl patch projectrun endless --type merge -p '{"spec":{"cancel":true}}'
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: endless
spec:
  image: busybox:1.37
  command:
    - sh
    - -c
    - |
      trap 'echo saving a checkpoint; exit 143' TERM
      while true; do echo training; sleep 1; done
