apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: lower-rate-1
spec:
  templateRef: { name: trainer }
  env:
    - { name: RATE, value: '0.001' }
