apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: from-config-map
spec:
  source:
    configMap: { name: countdown }
  project:
    parameters: { epochs: 3 }
