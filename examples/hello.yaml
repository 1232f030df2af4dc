# The smallest run. It succeeds.
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: hello
spec:
  image: busybox:1.37
  command: [echo, hello from a ProjectRun]
