apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: baseline-1
spec:
  templateRef: { name: trainer }
