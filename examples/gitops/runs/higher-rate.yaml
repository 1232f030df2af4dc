apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: higher-rate-1
spec:
  templateRef: { name: trainer }
  env:
    - { name: RATE, value: '0.1' }
  # Merged, but held until a commit removes this line.
  suspend: true
